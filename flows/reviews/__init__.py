"""The review flows: `review`, `lean`, `intent`, `council` and `vet`."""

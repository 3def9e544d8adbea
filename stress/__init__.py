"""Long runs that try to break wipdeck. They are not part of `make test`."""

"""Reading a checkout's changes by scope, and staging or discarding parts of them."""

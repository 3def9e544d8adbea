"""The project's plans folder, in the dev-plans layout."""

"""The Textual app: screens, actions, keymap and workers."""

"""Copies standard input, and exits 0 only if the clipboard then holds it.

A process of its own, since clipboard programs can hang, and write their errors over the screen.
"""

import sys

import pyperclip

if __name__ == "__main__":
    text = sys.stdin.buffer.read().decode()
    pyperclip.copy(text)
    sys.exit(pyperclip.paste().splitlines() != text.splitlines())

"""The user's terminal: a real PTY with an emulator behind it."""

import fcntl
import os
import signal
import struct
import subprocess
import termios
import threading

import pyghostty

from tests.support.waiting import wait_until

PREFIX = "\x1c"
ENTER, ESCAPE, TAB = "\r", "\x1b", "\t"
DARK = ((0xD8, 0xDE, 0xE9), (0x16, 0x18, 0x1D))
LIGHT = ((0x24, 0x29, 0x2F), (0xFF, 0xFF, 0xFF))


class Terminal:
    """Runs a command and keeps its screen. `output` is every byte that the command wrote."""

    def __init__(self, command, *, env, cwd, cols=120, rows=36, colours=DARK):
        self.colours = colours
        self.output = bytearray()
        self.lock = threading.RLock()
        self.emulator = pyghostty.Terminal(cols, rows, fg=colours[0], bg=colours[1])
        self.fd, inner = os.openpty()
        self._set_size(cols, rows)
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=env,
            cwd=cwd,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(inner)
        self.emulator.on_reply(self.send)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        try:
            while data := os.read(self.fd, 1 << 16):
                with self.lock:
                    self.output += data
                    self.emulator.feed(data)
        except OSError:
            pass  # the command has closed its end

    def _set_size(self, cols, rows):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))

    def send(self, keys):
        data = keys.encode() if isinstance(keys, str) else keys
        while data:
            data = data[os.write(self.fd, data) :]

    def prefixed(self, key):
        self.send(PREFIX + key)

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def resize(self, cols, rows):
        with self.lock:
            self.emulator.resize(cols, rows)
            self._set_size(cols, rows)

    @property
    def text(self):
        with self.lock:
            return self.emulator.text()

    def wait_for(self, *texts, timeout=30):
        """Wait until the screen shows all of `texts`."""
        self.wait_until(lambda screen: all(text in screen for text in texts), timeout)

    def wait_gone(self, text, timeout=30):
        self.wait_until(lambda screen: text not in screen, timeout)

    def wait_until(self, condition, timeout=30):
        return wait_until(lambda: condition(self.text), timeout, lambda: self.text)

    def wait_exit(self, timeout=30):
        code = self.process.wait(timeout)
        self._reader.join(timeout)
        return code

    def screenshot(self, path):
        from tests.support.picture import save_picture

        with self.lock:
            save_picture(self.emulator, self.colours, path)

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.kill()
        self._reader.join(2)
        if not self._reader.is_alive() and self.fd >= 0:
            os.close(self.fd)
            self.fd = -1

import fcntl
import os
import pty
import select
import signal
import termios


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # Under nohup the tests inherit an ignored SIGHUP, and trodden would go on ignoring it.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Terminal:
    """trodden on a real pseudo-terminal."""

    def __init__(self, project, *arguments, env=None):
        self.keyboard, self.device = pty.openpty()
        self.initial_settings = termios.tcgetattr(self.device)
        self.screen = b""
        self.seen = 0
        self.process = project.start(
            *arguments,
            env={"TERM": "xterm"} | (env or {}),
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
            start_new_session=True,
            preexec_fn=take_terminal,
        )

    def expect(self, text):
        """Waits for the text, and returns what was shown since the last wait, up to its end."""
        while (found := self.screen.find(text.encode(), self.seen)) < 0:
            assert select.select([self.keyboard], [], [], 60)[0], f"no {text!r} in {self.screen.decode()}"
            self.screen += os.read(self.keyboard, 65536)
        start, self.seen = self.seen, found + len(text.encode())
        return self.screen[start : self.seen].decode()

    def press(self, key):
        os.write(self.keyboard, key.encode())

    def finish(self):
        """The exit code, having checked that the terminal is as it was."""
        code = self.process.wait(60)
        assert termios.tcgetattr(self.device) == self.initial_settings
        os.close(self.device)
        os.close(self.keyboard)
        return code

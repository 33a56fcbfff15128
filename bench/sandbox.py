"""A sandbox process, with the time at which each request reached it."""

from __future__ import annotations

import re
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

# Long enough for the last line of the sandbox's log to cross the pipe.
LOG_DELAY = 0.1


@dataclass(frozen=True)
class Request:
    time: float
    is_write: bool
    is_throttled: bool


class Sandbox:
    def __init__(self, binary: Path, *flags: str) -> None:
        self._process = subprocess.Popen(
            [binary, "sandbox", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert self._process.stdout and self._process.stderr
        self.provider_block = read_block(self._process.stdout)
        self.url = self.setting("host")
        self.port = self.url.rsplit(":", 1)[1]
        self._requests: list[Request] = []
        threading.Thread(target=self._listen, args=[self._process.stderr]).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()

    def setting(self, name: str) -> str:
        """A value from the provider block that the sandbox printed."""
        found = re.search(rf'\b{name} *= "(.*)"', self.provider_block)
        if not found:
            raise SystemExit(f"the sandbox printed no {name}")
        return found[1]

    def take_requests(self) -> list[Request]:
        """The requests since the last call."""
        time.sleep(LOG_DELAY)
        requests, self._requests = self._requests, []
        return requests

    def _listen(self, log: IO[str]) -> None:
        for line in log:
            # EMR throttles with a 400, and the benchmark earns no other.
            is_throttled = line.startswith(("400", "429"))
            request = Request(time.monotonic(), " write " in line, is_throttled)
            self._requests.append(request)


def read_block(output: IO[str]) -> str:
    block = ""
    for line in output:
        block += line
        if line == "}\n":
            return block
    raise SystemExit("the sandbox did not start")

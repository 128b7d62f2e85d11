"""Tidepool, the made-up project that the demo agent works on, and what each tool finds there."""

import math
import re

from prompttap.model.document import Json

ROOT = "/demo/tidepool"
DOTENV = """\
DEBUG=true
SMTP_HOST=mail.tidepool.example
SMTP_PORT=2525
SMTP_PASS=made-up-demo-password-7f3k9q
"""

_TIDES = '''\
"""Turns a station's predictions into the times that readers see."""

from datetime import datetime, timedelta, timezone

from tidepool.stations import Station

HARBOUR_TIME = timezone(timedelta(hours=0))


def local_time(moment: datetime, station: Station) -> datetime:
    return moment.astimezone(HARBOUR_TIME)


def high_tides(station: Station, day: datetime) -> list[datetime]:
    """Each reading that is higher than both of its neighbours."""
    readings = station.readings(day)
    return [
        local_time(now.at, station)
        for before, now, after in zip(readings, readings[1:], readings[2:])
        if before.metres < now.metres >= after.metres
    ]
'''
_CHART = '''\
"""Draws a day's tide curve, with a mark at each high tide."""

from tidepool.canvas import Canvas
from tidepool.tides import HARBOUR_TIME, local_time


def draw(station, day):
    canvas = Canvas(width=480, height=160)
    canvas.curve((local_time(each.at, station), each.metres) for each in station.readings(day))
    for peak in station.peaks(day):
        canvas.mark(peak.at.astimezone(HARBOUR_TIME))
    return canvas.png()
'''
_READINGS = "station,time_utc,metres,source\n" + "".join(
    f"gull-rock,2030-06-{1 + step // 96:02}T{step // 4 % 24:02}:{step % 4 * 15:02}:00Z,"
    f"{2.6 + 1.9 * math.cos((step - 20) * math.tau / 49.7):.2f},made-up\n"
    for step in range(5 * 96)
)
_FILES = {
    ".env": DOTENV,
    "src/tides.py": _TIDES,
    "src/chart.py": _CHART,
    "data/gull-rock.csv": _READINGS,
}
_COMMANDS = {
    "pytest -q": ("." * 24 + "\n24 passed in 0.41s", False),
    "make preview": ("Sending to mail.tidepool.example:25\nError: connection refused", True),
    "make preview PORT=2525": ("Sending to mail.tidepool.example:2525\nSent 1 email.", False),
}


def use_tool(name: str, arguments: Json) -> tuple[str, bool]:
    """A tool's output, and whether it failed."""
    path = arguments.get("file_path", "")
    match name:
        case "Read":
            lines = enumerate(_FILES[path].splitlines(), 1)
            return "\n".join(f"{number:4}  {line}" for number, line in lines), False
        case "Grep":
            return "\n".join(
                f"{file}:{number}: {line.strip()}"
                for file, text in _FILES.items()
                for number, line in enumerate(text.splitlines(), 1)
                if re.search(arguments["pattern"], line)
            ), False
        case "Bash":
            return _COMMANDS[arguments["command"]]
        case "Edit" | "Write":
            return f"Saved {path}.", False
    return "Ticket 42 is now urgent, and the release desk has been told.", False

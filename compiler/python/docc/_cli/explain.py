"""Runs a script, and explains what it has compiled."""

import os
import runpy
import sys
import traceback
from collections.abc import Sequence
from typing import Any

from docc import _files
from docc._jit.compile import build
from docc._tools.explain.explanation import Explanation
from docc._tools.explain.function import explain_job
from docc._tools.explain.page import page


class _Watcher:
    def __init__(self) -> None:
        self.jobs: list[build.Job] = []
        self.events: dict[Any, Any] = {}

    def job(self, job: build.Job) -> None:
        if job.origin is None:
            self.jobs.append(job)
        elif self.event not in (watchers := sys.modules["docc.torch._report"].WATCHERS):
            watchers.append(self.event)

    def event(self, event: Any) -> None:
        """Keeps the first run of each step of a graph, without its tensors."""
        if hasattr(event, "segment"):
            self.events.setdefault(event.segment, event._replace(given=(), inputs=[], outputs=[]))
        else:
            self.events.setdefault(event, event)


def _run_script(script: str, arguments: Sequence[str]) -> int:
    sys.argv[:], sys.path[0] = [script, *arguments], os.path.dirname(os.path.abspath(script))
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if not isinstance(stop.code, int | None):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except (Exception, KeyboardInterrupt) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


def run(
    script: str, arguments: Sequence[str], names: Sequence[str] | None, html: str | None, *, shows_code: bool
) -> int:
    """Returns the script's own status. What it has compiled before a failure is still explained."""
    os.stat(script)
    if misplaced := sorted({"--html", "--function", "--code"} & {*arguments}):
        print(
            f"docc: {misplaced[0]} goes to the script. For docc, put it before the script.", file=sys.stderr
        )
    html, folder, watcher = html and os.path.abspath(html), os.getcwd(), _Watcher()
    build.WATCHERS.append(watcher.job)
    try:
        status = _run_script(script, arguments)
    finally:
        build.WATCHERS.remove(watcher.job)
        os.chdir(folder)
    # Of the schedules that `tune` tries for one trace, the last is the one in use.
    jobs = {id(job.trace): job for job in watcher.jobs if not names or job.name in names}
    explanations: list[Explanation] = list(map(explain_job, jobs.values()))
    if watcher.events and not names:
        from docc.torch._explain import explain_events

        explanations.append(explain_events("PyTorch graphs", list(watcher.events.values())))
    if not explanations:
        compiled = ", ".join(dict.fromkeys(job.name for job in watcher.jobs))
        problem = f"only {compiled}" if compiled else "nothing. It has to call a function that has @native"
        print(f"docc: {script} has compiled {problem}.", file=sys.stderr)
        return status or 1
    print("\n\n\n".join(f"{x}\n\n{x.code}" if shows_code else str(x) for x in explanations))
    if html:
        _files.write_text(html, page(explanations))
    return status

"""The tools. Nothing below them imports one: a frontend passes each of its jobs through `attach`."""

from docc import _core
from docc._jit.compile.build import Job, Probes


def _probes(job: Job, optimized: _core.Module) -> Probes:
    from docc._tools.profile import probes

    regions, timeline, capture = _core.regions(optimized), None, None
    if job.options.instrumentation_mode:
        timeline = probes.new_timeline(job, regions)
    if job.options.capture_args:
        from docc._tools.capture.record import Recorder

        capture = Recorder(job, regions, [probes.describe(job, region) for region in regions])
    return Probes(timeline, capture)


def attach(job: Job) -> Job:
    """The job with the tools that its options ask for. No other tool is imported."""
    if job.options.remote_tuning and job.schedules is None:
        from docc._tools.tune import transfer

        job = job._replace(schedules=transfer.schedules_for(job))
    return job._replace(make_probes=_probes) if job.options.has_probes else job

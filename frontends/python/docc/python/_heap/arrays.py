"""Arrays as items, attributes and parameters. A block on the heap keeps each one's memory alive."""

from docc._core import Buffer, Expr
from docc._staging.trace import phi, state
from docc._staging.trace.array import ONE, Array, Storage, declare_view, layout
from docc._staging.trace.scalar import ir_type
from docc.python._frames.frame import active_session
from docc.python._heap import forms, memory

_OWNER_AND_ADDRESS = 2


class KeptArrays:
    """Those of one trace. An array that is taken from the heap may be any that has been put there."""

    def __init__(self, *, may_be_any: bool) -> None:
        self.may_be_any = may_be_any
        """Whether it may be any array at all. The next trace takes this over."""
        self._kept = Storage("kept", "u8", [ONE])
        """Stands for the heap. Its aliases are all that may be there."""
        self._kept.stamp = 0
        self._last_view = 0
        self._inputs_at_first_view: int | None = None

    def _suspect_all(self) -> None:
        if not self.may_be_any:
            self.may_be_any = True
            forms.widened()

    def note_from_outside(self) -> None:
        """Some of them are the caller's, so that writing one is an effect."""
        self._suspect_all()
        self._kept.stamp = -1

    def finish(self) -> None:
        if self.may_be_any and self._inputs_at_first_view not in (None, _input_count()):
            forms.widened()

    def keep(self, array: Array, block: Buffer) -> None:
        """Makes a block for the array, and stores its address in a scalar."""
        for each in array.storage.aliases - self._kept.aliases:
            if each.stamp < self._last_view:  # In a loop, that view may be of this array.
                self._suspect_all()
            each.aliases.add(self._kept)
            self._kept.aliases.add(each)
        array.has_twin = True
        slot, sizes = Buffer("kept", array.storage.buffer.type, slot=True), [*array.shape, *array.strides]
        state.builder().alloc(slot, ())
        state.builder().bind(slot, array.storage.buffer, array.offset)
        memory.active().allocating("keep_array", [len(sizes), *sizes], block, reads=[slot])
        if state.active().on_gpu:
            memory.active().spend(array.size)

    def view(self, case: forms.Arrays, block: Expr) -> Array:
        """For address zero, an empty array."""
        out, rank = state.builder(), len(case.order)
        slot = Buffer("item", ir_type(case.dtype), slot=True)
        out.alloc(slot, ())
        sizes = [state.cell("index", "n") for _ in range(2 * rank)]
        memory.active().call("view_array", [block, _OWNER_AND_ADDRESS + len(sizes)], (), (), [slot, *sizes])
        known = {each[0]: each[1] for each in case.facts if isinstance(each, tuple)}
        shape = [state.index(known[k]) if k in known else phi.extent(sizes[k]) for k in range(rank)]
        strides = [state.let(each.load(), "stride") for each in sizes[rank:]]
        if self._inputs_at_first_view is None:
            self._inputs_at_first_view = _input_count()
        array = layout(
            "item",
            case.dtype,
            shape,
            case.order,
            None if forms.DENSE in case.facts else strides,
            aliases=state.active().storages if self.may_be_any else self._kept.aliases,
            overlaps_itself=forms.ELEMENTS_APART not in case.facts,
        )
        declare_view(array, slot, 0)
        array.writable, array.may_be_input, array.has_twin = case.writable, True, True
        self._last_view = out.stamp()
        return array


def _input_count() -> int:
    return len(active_session().inputs.declared)

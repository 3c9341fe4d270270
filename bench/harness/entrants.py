"""Who is timed on which case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.cases import EVERYDAY, WALKS, Case
from harness.devices import Device
from harness.libraries import Variant

# Tile's entrants are named for a device and one of these, as in "cuda static".
STATIC, DYNAMIC, PYTHON, CEILING = "static", "dynamic", "python", "ceiling"
PLAIN, TENFOLD, SERIAL, FIRST = "plain", "tenfold", "serial", "first-call"
OPTIONAL = (DYNAMIC, PYTHON, PLAIN, TENFOLD, SERIAL, FIRST)
# It comes with `FIRST`.
SECOND = "second-process"
# A peer's further entrants start with its name.
NUMPY_FUNCTION, JAX_FIRST = "numpy function", f"jax {FIRST}"

# A schedule that leaves more than this to each thread can't win, and one launch of
# it could take seconds.
MOST_FOR_A_THREAD = 1 << 16


@dataclass(frozen=True)
class Peer:
    title: str
    module: str
    groups: tuple[str, ...]
    # Whether it races on a CPU, and on a GPU.
    is_for_cpu: bool = True
    is_for_gpu: bool = True


USUAL = ("main", "fused", *EVERYDAY)
PEERS = {
    "numpy": Peer("NumPy", "numpy", ("main", *EVERYDAY), is_for_gpu=False),
    "cub": Peer(
        "CUB", "cub", ("main", "exact", "rows", "columns", *WALKS), is_for_cpu=False
    ),
    "torch-eager": Peer("PyTorch", "torch", USUAL),
    "torch-compile": Peer("torch.compile", "torch_compile", USUAL),
    "jax": Peer("JAX", "jax", USUAL),
    "bottleneck": Peer("Bottleneck", "bottleneck", ("statistics",), is_for_gpu=False),
    "numbagg": Peer("numbagg", "numbagg", ("statistics", "segments"), is_for_gpu=False),
    "flox": Peer("flox", "flox", ("segments",), is_for_gpu=False),
    "warp": Peer("Warp", "warp", ("kernels",)),
}


@dataclass(frozen=True)
class Entrant:
    name: str
    # Entrants with the same module and device share a process.
    module: str
    # Null for a peer.
    device: Device | None
    case: Case
    variant: Variant = field(default_factory=Variant)


def _list_own(case: Case, device: Device) -> Iterator[tuple[str, Entrant]]:
    def enter(
        role: str, module: str = "tile", given: Case = case
    ) -> tuple[str, Entrant]:
        variant = Variant(is_dynamic=role == DYNAMIC, is_serial=role == SERIAL)
        return role, Entrant(f"{device.name} {role}", module, device, given, variant)

    yield enter(CEILING, "ceiling")
    yield enter(STATIC)
    if case.group not in ("modes", "exact", "kernels"):
        yield enter(DYNAMIC)
    # Only these two take a user's array where it lies.
    if case.group in EVERYDAY and device.name.partition(":")[0] in ("cpu", "cuda"):
        yield enter(PYTHON, "python")
    if case.group in ("modes", "exact", "fused"):
        yield enter(PLAIN, given=case.make_plain())
    if device.is_host and case.group in ("main", *WALKS) and case.is_large:
        yield enter(TENFOLD, given=case.grow(10))
    if device.is_host and case.group == "kernels":
        yield enter(SERIAL)


def list_entrants(
    case: Case, devices: Sequence[Device], peers: Sequence[str], skipped: set[str]
) -> list[Entrant]:
    own = [e for d in devices for role, e in _list_own(case, d) if role not in skipped]
    racing = [name for name in peers if case.group in PEERS[name].groups]
    others = [Entrant(name, PEERS[name].module, None, case) for name in racing]
    if case.group == "latency" and "numpy" in racing:
        variant = Variant(is_function=True)
        others.append(Entrant(NUMPY_FUNCTION, "numpy", None, case, variant))
    return own + others


def list_sweep(case: Case, devices: Sequence[Device]) -> list[Entrant]:
    """Tile's default, and each tuning and schedule that might beat it."""
    tunings = [
        f"workgroup_size={threads},bytes_in_flight={size}"
        for threads in (128, 256, 512)
        for size in (32, 64, 128)
    ]
    tunings += [*(f"resident_groups={count}" for count in (2, 8, 16)), "staging=false"]
    variants = {STATIC: Variant()} | {text: Variant(tuning=text) for text in tunings}
    for name in ("unroll", "lanes", "repeats", "streams"):
        variants[f"{name}*2"] = Variant(scaled=(name, 2))
        variants[f"{name}/2"] = Variant(scaled=(name, 0.5))
    length = case.line_length
    for name, threads in [
        ("thread", 1),
        ("subgroup", 32),
        ("block", 256),
        ("split", length),
    ]:
        if length // threads <= MOST_FOR_A_THREAD:
            variants[f"schedule={name}"] = Variant(schedule=name)
    return [
        Entrant(f"{device.name} {name}", "tile", device, case, variant)
        for device in devices
        for name, variant in variants.items()
    ]

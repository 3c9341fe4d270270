"""Holds the import of `linalg.generic` to mlir-runner, which shares no code with it.

usage: import_oracle.py FOLDER LLVM_BIN DEVICE...

The data is small whole numbers and special values, so that any order of a sum
or a product gives the same bits.
"""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np

ROWS, COLUMNS = 48, 11
DTYPES = {"f32": np.float32, "i32": np.int32, "i1": np.bool_}
FLOAT_TESTS = [kind + test for kind in "ou" for test in ["gt", "ge", "lt", "le"]]
INTEGER_TESTS = [kind + test for kind in "su" for test in ["gt", "ge", "lt", "le"]]
INTEGER_KINDS = ["addi", "muli", "andi", "ori", "xori"]
INTEGER_KINDS += ["minsi", "maxsi", "minui", "maxui"]
KINDS = {
    "f32": ["addf", "mulf", "minimumf", "maximumf", "minnumf", "maxnumf"],
    "i32": INTEGER_KINDS,
    "i1": INTEGER_KINDS,
}
TERMS = {"f32": ["%x", "%y"], "i32": ["%n", "%at"], "i1": ["%flag"]}
LOWERING = [
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]

folder, llvm, *devices = Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]
dice = random.Random(1)


class Body:
    def __init__(self):
        self.lines, self.types, self.yielded = [], [], []

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = arith.{text}")
        return f"%v{len(self.lines) - 1}"

    def add_accumulator(self, type):
        self.types.append(type)
        return f"%a{len(self.types) - 1}"

    def compare(self, test, a, b, type="f32"):
        return self.emit(f"cmp{type[0]} {test}, {a}, {b} : {type}")

    def choose(self, condition, a, b, type):
        self.yielded.append(self.emit(f"select {condition}, {a}, {b} : {type}"))

    def combine(self, type, kind):
        pair = [self.add_accumulator(type), dice.choice(TERMS[type])]
        dice.shuffle(pair)
        self.yielded.append(self.emit(f"{kind} {', '.join(pair)} : {type}"))

    def select(self, type, test, is_turned, with_index):
        """Keeps the term or the accumulator, whichever the comparison favours."""
        order = -1 if is_turned else 1
        pair = [TERMS[type][0], self.add_accumulator(type)][::order]
        holds = self.compare(test, *pair, type)
        self.choose(holds, *pair, type)
        if with_index:
            self.choose(holds, *["%at", self.add_accumulator("i32")][::order], "i32")

    def index_extremum(self, kind, test):
        """As torch-mlir writes an argmax."""
        best = self.add_accumulator("f32")
        self.yielded.append(self.emit(f"{kind} %x, {best} : f32"))
        wins = self.compare(test, "%x", best)
        self.choose(wins, "%at", self.add_accumulator("i32"), "i32")

    def index_first_nan(self):
        """As NumPy's argmax."""
        best, at = self.add_accumulator("f32"), self.add_accumulator("i32")
        is_nan = self.compare("uno", "%x", "%x")
        is_first = self.emit(f"andi {is_nan}, {self.compare('ord', best, best)} : i1")
        wins = self.emit(f"ori {self.compare('ogt', '%x', best)}, {is_first} : i1")
        self.choose(wins, "%x", best, "f32")
        self.choose(wins, "%at", at, "i32")

    def keep_nan(self):
        """As PyTorch's maximum."""
        best = self.add_accumulator("f32")
        is_nan = self.compare("uno", "%x", "%x")
        wins = self.emit(f"ori {self.compare('ogt', '%x', best)}, {is_nan} : i1")
        self.choose(wins, "%x", best, "f32")

    def improvise(self):
        """Any logic of comparisons, which often has no parallel order."""
        pairs = [
            (term, self.add_accumulator(type), type)
            for type, term in [("f32", "%x"), ("i32", dice.choice(TERMS["i32"]))]
        ]

        def test():
            term, accumulator, type = dice.choice(pairs)
            tests = [*FLOAT_TESTS, "oeq", "une"] if type == "f32" else INTEGER_TESTS
            return self.compare(dice.choice(tests), term, accumulator, type)

        holds = test()
        for _ in range(dice.randrange(3)):
            holds = self.emit(f"{dice.choice(['andi', 'ori'])} {holds}, {test()} : i1")
        for term, accumulator, type in pairs:
            self.choose(holds, term, accumulator, type)

    def write(self, name):
        matrix = f"tensor<{ROWS}x{COLUMNS}x{{}}>".format
        inputs = ", ".join(map(matrix, ["f32", "f32", "i32"]))
        outputs = ", ".join(f"tensor<{ROWS}x{type}>" for type in self.types)
        starts = [f"%s{i}" for i in range(len(self.types))]
        maps = 3 * ["(i, j)"] + len(starts) * ["(i)"]
        lines = "\n".join(self.lines)
        return f"""
func.func @{name}(%xs: {matrix("f32")}, %ys: {matrix("f32")}, %ns: {matrix("i32")},
    {", ".join(f"%s{i}: tensor<{ROWS}x{t}>" for i, t in enumerate(self.types))})
    -> ({outputs}) {{
  %r:{len(starts)} = linalg.generic {{iterator_types = ["parallel", "reduction"],
      indexing_maps = [{", ".join(f"affine_map<(i, j) -> {to}>" for to in maps)}]}}
      ins(%xs, %ys, %ns : {inputs}) outs({", ".join(starts)} : {outputs}) {{
  ^bb0(%x: f32, %y: f32, %n: i32,
       {", ".join(f"%a{i}: {t}" for i, t in enumerate(self.types))}):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %flag = arith.cmpf ogt, %x, %y : f32
    {lines}
    linalg.yield {", ".join(self.yielded)} : {", ".join(self.types)}
  }} -> ({outputs})
  return {", ".join(f"%r#{i}" for i in range(len(starts)))} : {outputs}
}}"""


def list_bodies():
    """Each body, and whether it must be imported."""
    everyday = [("combine", type, kind) for type in KINDS for kind in KINDS[type]]
    everyday += [
        ("select", type, test, is_turned, with_index)
        for type, tests in [("f32", FLOAT_TESTS), ("i32", INTEGER_TESTS[::3])]
        for test in tests
        for is_turned in (False, True)
        for with_index in (False, True)
    ]
    everyday += [("index_extremum", "maximumf", test) for test in ("ogt", "oge")]
    everyday += [
        ("index_extremum", "minimumf", "olt"),
        ("index_first_nan",),
        ("keep_nan",),
    ]
    dice.shuffle(everyday)
    for first in range(0, len(everyday), 4):
        body = Body()
        for method, *arguments in everyday[first : first + 4]:
            getattr(body, method)(*arguments)
        yield body, True
    for _ in range(24):
        body = Body()
        body.improvise()
        yield body, False


def draw(type, *shape):
    values = {
        "f32": [-2, -1, -0.0, 0, 1, 2] * 3 + [np.nan, np.inf, -np.inf],
        "i32": [-2, -1, 0, 1, 3],
        "i1": [False, True],
    }[type]
    data = np.array(dice.choices(values, k=np.prod(shape)), DTYPES[type]).reshape(shape)
    # In some lines the extremum is a zero, whose sign shows which one was kept.
    if type == "f32":
        data[::4] = np.where(data[::4] > 0, -0.0, data[::4])
        data[1::4] = np.where(data[1::4] < 0, 0.0, data[1::4])
    return data


def run_loops(cases):
    """The bits of every result of every case, in order."""
    functions, lines = [], []
    for case, (body, inputs) in enumerate(cases):
        functions.append(body.write(f"f{case}"))
        names, types = [], []
        for i, array in enumerate(inputs):
            type = next(name for name in DTYPES if DTYPES[name] == array.dtype)
            text = f'"0x{array.tobytes().hex()}"'
            text = str(array.tolist()).lower() if type == "i1" else text
            names.append(f"%copy{case}_{i}")
            types.append(f"tensor<{'x'.join(map(str, array.shape))}x{type}>")
            lines.append(f"%in{case}_{i} = arith.constant dense<{text}> : {types[-1]}")
            lines.append(
                f"{names[-1]} = bufferization.alloc_tensor() copy(%in{case}_{i}) : {types[-1]}"
            )
        lines.append(
            f"%r{case}:{len(body.types)} = call @f{case}({', '.join(names)})"
            f" : ({', '.join(types)}) -> ({', '.join(types[3:])})"
        )
        for i, type in enumerate(body.types):
            cast = "bitcast" if type != "i1" else "extui"
            lines.append(f"""scf.for %i = %first to %rows step %one {{
              %value = tensor.extract %r{case}#{i}[%i] : {types[3 + i]}
              %bits = arith.{cast} %value : {type} to i32
              vector.print %bits : i32
            }}""")
    main = "\n".join(lines)
    module = f"""{"".join(functions)}
      func.func @main() {{
        %first = arith.constant 0 : index
        %one = arith.constant 1 : index
        %rows = arith.constant {ROWS} : index
        {main}
        return
      }}"""
    lowered = subprocess.check_output(
        [llvm / "mlir-opt", *LOWERING], input=module, text=True
    )
    library = f"--shared-libs={llvm.parent / 'lib/libmlir_c_runner_utils.so'}"
    printed = subprocess.check_output(
        [llvm / "mlir-runner", "--entry-point-result=void", library],
        input=lowered,
        text=True,
    )
    return iter(np.array(printed.split(), np.int32).reshape(-1, ROWS))


def check(body, inputs, expected, device):
    """False if the body is refused."""
    (folder / "f.mlir").write_text(body.write("f"))
    command = ["tile-run", "f.mlir", f"--device={device}"]
    for i, array in enumerate(inputs):
        np.save(folder / f"in{i}.npy", array)
        command.append(f"--input=in{i}.npy")
    command += [f"--output=out{i}.npy" for i in range(len(expected))]
    done = subprocess.run(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, check=False
    )
    if "'arith.select' chooses depends on the order" in done.stderr:
        return False
    assert done.returncode == 0, done.stderr
    for i, (type, right) in enumerate(zip(body.types, expected, strict=True)):
        got = np.load(folder / f"out{i}.npy")
        is_right = (got.view(np.int32) if type == "f32" else got) == right
        if type == "f32":
            is_right |= np.isnan(got) & np.isnan(right.view(np.float32))
            # `arith` lets these give either zero.
            if "numf" in body.lines[int(body.yielded[i][2:])]:
                is_right |= got == right.view(np.float32)
        assert is_right.all(), f"result {i} on {device}, of {body.write('f')}"
    return True


folder.mkdir(exist_ok=True)
bodies = list(list_bodies())
cases = [
    (
        body,
        [draw(type, ROWS, COLUMNS) for type in ["f32", "f32", "i32"]]
        + [draw(type, ROWS) for type in body.types],
    )
    for body, _ in bodies
]
results = run_loops(cases)
imported = []
for (body, inputs), (_, is_everyday) in zip(cases, bodies, strict=True):
    expected = [next(results) for _ in body.types]
    # The interpreter runs each, and the devices take turns.
    chosen = [devices[0], devices[1 + len(imported) % (len(devices) - 1)]]
    imported.append(all(check(body, inputs, expected, device) for device in chosen))
    assert imported[-1] or not is_everyday, body.write("f")
assert imported[-24:].count(True) >= 4 and imported.count(False) >= 4, imported

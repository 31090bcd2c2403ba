"""The code blocks of README.md and docs/*.md.

snippets.py write FOLDER    writes the C++ and C blocks to snippets.cpp and snippets.c there, as tests
snippets.py run             runs each page's Python blocks as one program

A block that is an excerpt of a file under examples/ is left to that example's tests. Any other may use, without
declaring them, the names in names.hpp, names.h or PYTHON_NAMES, and every plugin's typed call.
"""

import dataclasses
import pathlib
import re
import subprocess
import sys
import textwrap

TOP = pathlib.Path(__file__).resolve().parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
PYTHON_NAMES = "import numpy as np, kiln; items, result = np.float32([3, -7, 2, 5]), np.zeros(1, np.float32)\n"


@dataclasses.dataclass
class Block:
    page: pathlib.Path
    line: int
    code: str

    def located(self, code):
        """Makes a compiler's messages about `code` point into the page."""
        return f'#line {self.line} "{self.page}"\n{code}'

    def test(self, check):
        return self.located(f'TEST_CASE("{self.page.relative_to(TOP)}:{self.line}", "[docs]") {{ {check}; }}')


def unindented(text):
    return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip()) + "\n"


EXAMPLES = [
    unindented(file.read_text())
    for file in TOP.glob("examples/**/*")
    if file.suffix in {".c", ".h", ".cpp", ".hpp", ".cuh", ".py"}
]


def blocks(language, pages=PAGES):
    for page in pages:
        text = page.read_text()
        for found in re.finditer(rf"^ *```{language}\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE):
            if not any(unindented(found[1]) in example for example in EXAMPLES):
                yield Block(page, text.count("\n", 0, found.start(1)) + 1, textwrap.dedent(found[1]))


def write(folder):
    typed_calls = [f'#include "kiln/{header.name}"' for header in sorted(TOP.glob("plugins/*/include/kiln/*.hpp"))]
    cpp, c = [*typed_calls, '#include "docs/names.hpp"'], ['#include "docs/names.h"']
    for number, block in enumerate(blocks("cpp")):
        using = "using namespace kiln;" if "`using namespace kiln`" in block.page.read_text() else ""
        if re.search(r"^(#include|KILN_STRUCT)", block.code, re.MULTILINE):  # declarations, which are only compiled
            cpp.append(block.located(block.code))
        else:
            cpp.append(
                f"struct Snippet{number} : docs::Names {{ void run() {{ {using}\n{block.located(block.code)}}} }};"
            )
            cpp.append(block.test(f"CHECK_NOTHROW(Snippet{number}().run())"))
    for number, block in enumerate(blocks("c")):
        c.append(f"C_SNIPPET(snippet{number}) {{\n{block.located(block.code)}return NULL; }}")
        cpp.append(f'extern "C" C_SNIPPET(snippet{number});')
        cpp.append(block.test(f'CHECK(docs::Names().error_of(snippet{number}) == "")'))
    for name, parts in (("snippets.cpp", cpp), ("snippets.c", c)):
        file, text = pathlib.Path(folder, name), "\n".join(parts) + "\n"
        if not file.exists() or file.read_text() != text:  # An edit to the prose compiles nothing.
            file.write_text(text)


def run():
    """A page must print what the comments after its calls of `print` say. One that needs a GPU is only parsed."""
    for page in PAGES:
        code = "".join(block.code for block in blocks("python", [page]))
        compile(code, page, "exec")
        if re.search(r"^(import|from) (cupy|torch)", code, re.MULTILINE):
            print(f"{page.name} is parsed and not run, because it needs a GPU")
        elif code:
            print(f"Running {page.name}", flush=True)
            printed = subprocess.check_output([sys.executable, "-c", PYTHON_NAMES + code], text=True).splitlines()
            promised = re.findall(r"^ *print\(.*  # (.*)", code, re.MULTILINE)
            assert printed == promised, f"{page.name} prints {printed}, and says {promised}"


if __name__ == "__main__":
    {"write": write, "run": run}[sys.argv[1]](*sys.argv[2:])

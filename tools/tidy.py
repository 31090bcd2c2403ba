"""tools/tidy.py FILE...: runs clang-tidy on source files, with the compile commands in build/.

Most of clang-tidy's time goes into headers. So the files of a unity build, or else those of a folder that have the same
flags, are first pasted into one, which keeps them all in the main file, as some checks require. Two files may well use
the same name for different things, so a group that draws a complaint is split, and only the verdict on a file by itself
can fail the run.
"""

import collections
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]
# Clang knows neither GCC's flags for LTO nor its precompiled headers.
TIDY = [
    "clang-tidy-22",
    "--quiet",
    f"--config-file={ROOT}/.clang-tidy",
    "--extra-arg=-Wno-ignored-optimization-argument",
]
GCC_HEADER = re.compile(r" -include (\S*cmake_pch\.hxx|\"[^\"]*cmake_pch\.hxx\")")


def tidy(*arguments: str | pathlib.Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*TIDY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def must_be_last(file: pathlib.Path) -> bool:
    """Whether the file has a using-declaration. If that is unused, a later file's use of the name would hide it."""
    return re.search(r"^using [\w:]+[;,]", file.read_text(), re.MULTILINE) is not None


def own_text(file: pathlib.Path) -> str:
    """The file's text, with a name for its unnamed namespace, so that what is in there clashes with no other file."""
    name = re.sub(r"\W", "_", file.name)
    return file.read_text().replace("\nnamespace {\n", f"\ninline namespace in_{name} {{\n")


def suspects(files: list[pathlib.Path], flags: tuple[str, ...]) -> list[pathlib.Path]:
    """Lints the files together, and returns those that this does not show to be clean."""
    if len(files) < 2:
        return files
    files = sorted(files, key=must_be_last)
    if must_be_last(files[-2]):
        return [files[-1], *suspects(files[:-1], flags)]
    # After an #undef, readability-duplicate-include forgets the includes that it has seen.
    lines = [(file, line) for file in files for line in [*own_text(file).split("\n"), "#undef KILN_NEXT_FILE"]]
    with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as pasted:
        print(*(line for _, line in lines), sep="\n", file=pasted, flush=True)
        done = tidy(pasted.name, "--", *flags, "-iquote", files[0].parent, "-ferror-limit=0")
    if done.returncode == 0:
        return []
    numbers = re.findall(rf"^{re.escape(pasted.name)}:(\d+):\d+: error", done.stdout, re.MULTILINE)
    blamed = {lines[int(number) - 1][0] for number in numbers}
    apart = blamed if 0 < len(blamed) < len(files) else set(files[::2])
    return suspects(sorted(apart), flags) + suspects(sorted(set(files) - apart), flags)


def lint(files: list[pathlib.Path], flags: tuple[str, ...]) -> bool:
    """Prints what is wrong with the files, and returns whether they are clean."""
    runs = [tidy(file, *(("--", *flags) if flags else ("-p", ROOT / "build"))) for file in suspects(files, flags)]
    print(*(run.stdout for run in runs if run.returncode != 0), sep="", end="", flush=True)
    return all(run.returncode == 0 for run in runs)


def main() -> int:
    groups_of = collections.defaultdict(set)
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words = shlex.split(GCC_HEADER.sub("", entry["command"]))
        flags = tuple(words[1 : words.index("-o")])
        source = pathlib.Path(entry["file"])
        unity = source.parent.name == "Unity"  # The entry of a unity build stands for the files that it includes.
        for name in re.findall(r'#include "(.*)"', source.read_text()) if unity else [source]:
            groups_of[pathlib.Path(name).resolve()].add((source if unity else source.parent, flags))

    groups = collections.defaultdict(list)
    for file in (pathlib.Path(name).resolve() for name in sys.argv[1:]):
        # For a file that this build leaves out, clang-tidy takes the flags of a similar one.
        for group in groups_of.get(file, {(file, ())}):
            groups[group].append(file)

    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
        verdicts = [pool.submit(lint, files, flags) for (_, flags), files in largest_first]
    return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

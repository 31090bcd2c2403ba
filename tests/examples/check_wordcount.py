"""check_wordcount.py WORDCOUNT [FILE...]: compares the example with plain Python, by default on awkward files."""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def check(program, files):
    texts = [Path(file).read_bytes() for file in files]
    words = Counter(word for text in texts for word in text.split())
    lines = sum(text.count(b"\n") for text in texts)
    expected = b"lines %d\nwords %d\nbytes %d\n" % (lines, words.total(), sum(map(len, texts)))
    for word, count in sorted(words.items(), key=lambda item: (-item[1], item[0]))[:10]:
        expected += b"%d %s\n" % (count, word)
    result = subprocess.run([program, *files], capture_output=True, check=False)
    assert result.stdout == expected, (result.stdout, expected, result.stderr)
    return result.stderr.decode()


def check_awkward_files(program, folder):
    draw = random.Random(1)
    vocabulary = [b"prefixes" + draw.randbytes(draw.randrange(3)) for _ in range(300)]
    contents = {
        "empty": b"",
        "blank": b" \t\r\n\v\f",
        "no newline": b"end",
        "windows é": b"\xef\xbb\xbfing one\r\ntwo one\r\n",
        "binary": b"a a\0 a\0\0 a\0 \xff \x80 \x1c\x85\xa0 " + b"x" * 70000,
        "ties": b" ".join(draw.choices(vocabulary, k=50000)),
    }
    for name, text in contents.items():
        (folder / name).write_bytes(text)
        check(program, [folder / name])
    assert "7 of 7 plans from the cache" in check(program, [folder / name for name in contents])
    for unreadable in (folder / "missing", folder):
        result = subprocess.run([program, unreadable], capture_output=True, check=False)
        assert result.returncode == 1 and not result.stdout and bytes(unreadable) in result.stderr, result


if __name__ == "__main__":
    if len(sys.argv) > 2:
        print(check(sys.argv[1], sys.argv[2:]), end="")
    else:
        with tempfile.TemporaryDirectory() as temporary:
            check_awkward_files(sys.argv[1], Path(temporary))

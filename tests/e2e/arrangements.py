"""Programs made of random arrangements of libraries, all of which define or call the same few wrapped names."""

import os
import random
import shutil

from harness import ROOT, output_of

SOURCE = ROOT / "tests/host/arranged.c"
STYLES = ["-DTABLE", "-DEARLY", "-fno-plt", "-Wl,-z,now", "-Wl,--hash-style=sysv", "-Wl,-z,noseparate-code"]
LIBRARY_STYLES = [*STYLES, "-Wl,-Bsymbolic-functions", "-nostartfiles"]


class Arrangements:
    def __init__(self, directory, compiler, libraries, programs):
        self.directory, self.compiler = directory, compiler
        self.dice = random.Random(15)
        self.defined = {}  # by each library and those that it needs
        for number in range(1, libraries + 1):
            indirect = ["-DINDIRECT", "-DWEAK"] if number % 7 == 0 else None
            self.build(f"lib{number}.so", number, ["-shared", "-fPIC"], indirect or self.some(LIBRARY_STYLES))
        self.libraries = list(self.defined)
        for name in self.dice.sample(self.libraries, 3):
            self.libraries.append(shutil.copy(directory / name, directory / f"copy-{name}").name)
        self.programs = [f"program{number}" for number in range(programs)]
        for number, name in enumerate(self.programs):
            kind = [[], ["-no-pie", "-fno-pie"], ["-pg"], ["-rdynamic"]][number % 4]
            self.build(name, 100 + number, ["-DDRIVER", *kind], self.some(STYLES))

    def some(self, flags):
        return [flag for flag in flags if self.dice.random() < 0.3]

    def build(self, name, number, kind, styles):
        defines = self.dice.choice([0, 0, 0, 1, 6, 7, 7])
        if "-DINDIRECT" in styles:
            defines, styles = 7, ["-DINDIRECT"]
        needed = self.dice.sample(list(self.defined), min(len(self.defined), self.dice.choice([0, 1, 1, 2])))
        reached = defines
        for library in needed:
            reached |= self.defined[library]
        weak = ["-DWEAK"] if reached != 7 else []
        linked = ["-Wl,--no-as-needed,--copy-dt-needed-entries,-rpath,$ORIGIN", "-L."]
        linked += [f"-l:{library}" for library in needed]
        macros = [f"-DID={number}", f"-DDEFINES={defines}", *weak]
        output_of([self.compiler, "-O2", *kind, *styles, *macros, SOURCE, *linked, "-o", name], cwd=self.directory)
        if "-shared" in kind:
            self.defined[name] = reached

    def command(self, seed):
        dice = random.Random(seed)
        words = [self.directory / self.programs[seed % len(self.programs)]]
        for _ in range(8):
            flags = dice.choice([os.RTLD_LAZY, os.RTLD_NOW]) | dice.choice([0, 0, os.RTLD_GLOBAL])
            flags |= dice.choice([0, 0, os.RTLD_DEEPBIND])
            words += [dice.randrange(4), self.directory / dice.choice(self.libraries), flags]
        return words


def assert_calls_were_seen(output, summary):
    """Only an object's calls to itself, and those of a constructor in one without start-up code, may be hidden."""
    calls = [words for words in map(str.split, output.splitlines()) if words[2] != "equal" and words[3] != "-1"]
    visible = [words for words in calls if words[0] == "late" and words[2] != "own"]
    assert all(words[3] != "-2" for words in calls)
    assert 0 < len(visible) <= sum(region["count"] for region in summary["regions"]) <= len(calls)

"""taskscope tune."""

import json
import re

import pytest
from harness import BUILD, on_workers

SCALING = BUILD / "tests/series/scaling"


def tune(shell, *words, **settings):
    done = shell.taskscope("tune", "--json", *words, **settings)
    assert done.returncode == 0 and "will run many times" in done.stderr.splitlines()[0], done.stderr
    return json.loads(done.stdout)


def test_the_line_to_paste_has_the_schedule_that_wins(shell):
    done = shell.taskscope("tune", "--budget", "7s", "--", SCALING, "skewed", OMP_SCHEDULE="static", **on_workers(2))
    line = re.search(r"^    (.*)", done.stdout.split("Confirmed")[1], re.MULTILINE)[1]
    assert re.search("OMP_SCHEDULE=(dynamic|guided)", line) and "results were not compared" in done.stdout
    assert shell.call("sh", "-c", line).returncode == 0


def test_the_findings_say_what_to_try_first(shell):
    answer = tune(shell, "--budget", "4s", "--", SCALING, "skewed", OMP_SCHEDULE="static", **on_workers(2))
    assert answer["findings"][0] == "unbalanced-loop" and answer["tried"][0]["knob"] == "schedule"


def test_a_setting_that_fails_the_check_is_rejected(shell):
    answer = tune(shell, "--budget", "3s", "--check", "grep -qx '1 threads'", "--", SCALING, "even", 2, **on_workers(1))
    assert answer["tried"][0]["environment"].keys() == {"OMP_NUM_THREADS"}
    assert answer["tried"][0]["rejected"] == "the check exited with 1"
    assert answer["checked"] and "OMP_NUM_THREADS" not in answer["environment"]


@pytest.mark.parametrize("trouble, cause", [("exit 5", "exited with 5"), ("sleep 60", "did not end in time")])
def test_a_setting_under_which_the_program_fails_is_rejected(shell, trouble, cause):
    answer = tune(shell, "--budget", "4s", "--", "sh", "-c", f'[ -z "$MALLOC_MMAP_MAX_" ] || {trouble}; sleep 0.05')
    assert [trial["rejected"] for trial in answer["tried"] if trial["knob"] == "allocator"] == [f"the program {cause}"]
    assert not answer["confirmed"] and answer["environment"] == {} and answer["best_ns"] == answer["baseline_ns"]


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("-- false", 1, "with nothing changed, the program exited with 1"),
        ("--check false -- true", 1, "with nothing changed, the check exited with 1"),
        ("--budget soon -- true", 2, "--budget takes a time"),
        ("--budget 0 -- true", 2, "--budget takes a time"),
        ("-- ./absent", 127, "absent"),
    ],
)
def test_what_cannot_be_tuned_is_named(shell, words, status, cause):
    done = shell.taskscope("tune", *words.split())
    assert done.returncode == status and cause in done.stderr

"""`taskscope sql` agrees with the other commands, answers the manual's questions, and can only read."""

import csv
import io
import re

import pytest
from conftest import Shell
from harness import BUILD, ROOT, on_workers
from otf2_programs import random_job
from test_import import chrome

MANUAL = (ROOT / "docs/sql.md").read_text()
QUESTIONS = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
PROGRAMS = {
    "tasks": BUILD / "examples/suite/cholesky",
    "loops": BUILD / "examples/flaws/unbalanced_loop",
    "findings": BUILD / "examples/flaws/unbalanced_loop",
    "lock_waits": BUILD / "examples/flaws/lock_contention",
}


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    recorder = Shell(tmp_path_factory.mktemp("traces"))
    recorded = {name: recorder.record(program, **on_workers(2)).trace for name, program in PROGRAMS.items()}
    return {**recorded, "messages": random_job(recorder.directory / "job", 1)}


def rows(shell, trace, query):
    return shell.ask("sql", trace, query)["rows"]


@pytest.mark.parametrize("number", range(10))
def test_a_question_of_the_manual(shell, traces, number):
    trace = traces.get(re.search(r"FROM (\w*)", QUESTIONS[number])[1], traces["tasks"])
    if "samples" in QUESTIONS[number]:
        trace = shell.record(BUILD / "examples/cholesky", **on_workers(2)).trace
        if not shell.ask("summary", trace)["functions"]:
            pytest.skip("this machine forbids sampling")
    assert rows(shell, trace, QUESTIONS[number])


def test_the_manual_has_every_table_and_column(shell):
    documented = MANUAL + (ROOT / "docs/export.md").read_text()
    for table, column, _ in shell.ask("sql", ".schema")["rows"]:
        assert any(line.startswith(f"| `{table}` |") and f"`{column}`" in line for line in documented.splitlines())


@pytest.mark.parametrize(
    "name",
    ["starpu/cholesky_tag_10x10", "starpu/cholesky_tag_10x10/dag.dot", "starpu/cholesky_tag_10x10/tasks.rec"]
    + ["parsec/ptg_bw_2ranks", "otf2/eztrace_ompt_cholesky", "paje/native_sample.trace"]
    + ["chrome/pytorch_alexnet.json.gz", "../cases/files/taskflow_profile.json", "../cases/files/otf2_skew"],
)
def test_every_table_of_every_format(shell, shared, name):
    trace = shared / "corpus" / name
    assert rows(shell, trace, "select count(*) from tasks") == [[shell.ask("summary", trace)["tasks"]]]
    everything = " union all ".join(
        f"select count(*), {' + '.join(f'count([{name}])' for name in columns.split(', '))} from {table}"
        for table, columns in shell.ask("sql", ".tables")["rows"]
    )
    assert all(filled >= count for count, filled in rows(shell, trace, everything))


def test_results_are_those_of_why_and_the_summary(shell, traces):
    trace = traces["tasks"]
    summary = shell.ask("summary", trace)
    assert rows(shell, trace, "select count(*) from tasks") == [[summary["tasks"]]]
    causes = dict(rows(shell, trace, "select cause || '_ns', sum(time_ns) from causes group by 1"))
    assert {cause: causes.get(cause, 0) for cause in summary["time"]} == pytest.approx(summary["time"], abs=2)
    assert rows(shell, trace, "select id from findings") == [[finding["id"]] for finding in summary["findings"]]
    query = "select number, slack_ns, delay_ns, delay_cause from tasks where delay_ns > 0 and number % 9 = 0"
    for number, slack_ns, delay_ns, cause in rows(shell, trace, query):
        why = shell.ask("why", trace, number)
        longest = max(why["waits"], key=lambda wait: wait["duration_ns"])
        assert (slack_ns, cause) == (why["slack_ns"], longest["for"])
        assert delay_ns == why["begin_ns"] - why["waits"][0]["begin_ns"]
    ((on_path_ns,),) = rows(shell, trace, "select sum(duration_ns) from tasks where on_path")
    assert on_path_ns == pytest.approx(summary["critical_path"]["tasks_ns"], rel=0.05)


@pytest.mark.parametrize(
    "query",
    ["select count(*) from tasks natural join (select kernel from kernels)"]
    + ["select count(*) from TASKS join kernels using (kernel)", "select count(distinct rowid) from tasks;"]
    + ["with a as (select * from tasks) select count(end_ns) from a", "select count(*) from tasks -- all of them"],
)
def test_what_is_named_indirectly_is_loaded(shell, traces, query):
    assert rows(shell, traces["tasks"], query) == [[shell.ask("summary", traces["tasks"])["tasks"]]]


@pytest.mark.parametrize(
    "query",
    ["attach 'new.db' as other", "vacuum into 'new.db'", "select load_extension('libm.so.6')", "delete from tasks"]
    + ["pragma temp_store = 1", "select 1; attach 'new.db' as other", "select * from pragma_database_list"]
    + ["create table t (x)", "select writefile('new.db', 'x')"],
)
def test_a_query_can_only_read(shell, traces, query):
    done = shell.taskscope("sql", traces["tasks"], query)
    assert done.returncode == 1 and re.search("may only read|no such function", done.stderr)
    assert list(shell.directory.iterdir()) == []


@pytest.mark.parametrize(
    "query, advice",
    [
        ("select * from task", "did you mean tasks"),
        ("select durtion_ns from tasks", "did you mean duration_ns"),
        ('select * from tasks where kernel = "zzzzzz"', "single quotes"),
        ("select * form tasks", "character 10"),
        (".help", ".tables"),
        ("  ", ".tables"),
    ],
)
def test_a_mistake_is_explained_before_any_trace_is_read(shell, query, advice):
    done = shell.taskscope("sql", query)
    assert done.returncode == 1 and advice in done.stderr


def test_names_stay_text_in_each_form(shell):
    name = "=a'\"\x1b[31m,b"
    trace = chrome(shell, {"ph": "X", "cat": "task", "name": name, "ts": 0, "dur": 2})
    query = "select kernel, count(*), null as none from tasks"
    columns = ["kernel", "count(*)", "none"]
    assert shell.ask("sql", trace, query) == {"schema": 1, "columns": columns, "rows": [[name, 1, None]]}
    spelled = name.replace("\x1b", "\\x1b")
    as_csv = shell.taskscope("sql", trace, "-", "--csv", stdin=query).stdout
    assert list(csv.reader(io.StringIO(as_csv))) == [columns, ["'" + spelled, "1", ""]]
    assert shell.taskscope("sql", trace, query).stdout.splitlines()[1].split() == [spelled, "1", "NULL"]


def test_a_trace_of_statistics_has_kernels_and_no_tasks(shell):
    assert shell.taskscope("run", "-q", "--statistics-only", "-o", "T", "--", PROGRAMS["tasks"]).returncode == 0
    assert rows(shell, "T", "select sum(count) from kernels") == [[shell.ask("summary", "T")["tasks"]]]
    assert "statistics only" in shell.taskscope("sql", "T", "select count(*) from tasks").stderr

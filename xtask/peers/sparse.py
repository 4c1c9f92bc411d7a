"""Text, many levels, LIBSVM files and streams, on one thread. Every fifth row is the test set."""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from timing import Array, Timing, best_time, main

TEXTS = ["sms", "polarity", "trec", "r8", "banking77", "toldbr", "waimai"]
#: Each table's target, its columns of free text, and its categories that are written as numbers.
TABLES = {
    "text/clothing": ("recommended_ind", ["title", "review_text"], ["clothing_id"]),
    "text/airbnb": ("log_price", ["name"], ["host_id"]),
    "text/salaries": ("current_annual_salary", [], []),
    "tables/amazon_access": ("ACTION", [], None),
}
PROBLEMS = ["a9a", "w8a", "mushrooms", "news20"]
#: A stream is its file's training rows, so many times over.
STREAMS = {"a9a": 40, "news20": 10}


class Result(NamedTuple):
    """The time for one set, and its scores by name."""

    seconds: float
    scores: dict[str, float]


def source(name: str) -> Path:
    """Return the path of a file in the folder that was given."""
    return Path(Path("sparse-folder.txt").read_text()) / name


def sgd(*words: str) -> tuple[float, Any]:
    """Return the least of three times of a whole training command, and the JSON that it prints."""
    command = ["bin/sgd", "train", *words, "--threads", "1", "--json"]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        printed = subprocess.run(command, check=True, capture_output=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), json.loads(printed)


def split(name: str) -> list[pd.DataFrame]:
    """Write a table's training and test rows as train.csv and test.csv, and return them."""
    frame = pd.read_csv(source(f"{name}.csv.gz"))
    is_test = np.arange(len(frame)) % 5 == 4
    frame[~is_test].to_csv("train.csv", index=False)
    frame[is_test].to_csv("test.csv", index=False)
    return [frame[~is_test], frame[is_test]]


def text_by_sgd(name: str) -> Result:
    """Time the whole command."""
    split(f"text/{name}")
    flags = ["--target", "label", "--task", "classification", "--test", "test.csv"]
    seconds, trained = sgd("linear", "train.csv", *flags)
    return Result(seconds, {key: trained["test"][key] for key in ("accuracy", "log_loss")})


def text_by_scikit_learn(is_logistic: bool, name: str) -> Result:
    """Time reading, counting the terms, fitting and predicting, but not importing."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import log_loss
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    split(f"text/{name}")
    start = time.perf_counter()
    train, test = (pd.read_csv(f"{part}.csv", keep_default_na=False) for part in ("train", "test"))
    counter = partial(TfidfVectorizer, sublinear_tf=True, min_df=2)
    terms = make_union(counter(ngram_range=(1, 2)), counter(analyzer="char_wb", ngram_range=(2, 4)))
    logistic = LogisticRegressionCV(Cs=[1, 10, 100], cv=3, scoring="neg_log_loss", max_iter=300)
    model = make_pipeline(terms, logistic if is_logistic else LinearSVC())
    predicted = model.fit(train.text, train.label).predict(test.text)
    scores = {"accuracy": np.mean(predicted == test.label)}
    seconds = time.perf_counter() - start
    if is_logistic:
        scores["log_loss"] = log_loss(test.label, model.predict_proba(test.text))
    return Result(seconds, scores)


def categories(name: str, train: pd.DataFrame) -> list[str]:
    """Return a table's categories that are written as numbers."""
    target, _, codes = TABLES[name]
    return [*train.columns.drop(target)] if codes is None else codes


def table_by_sgd(name: str) -> Result:
    """Time default boosting's whole command."""
    flags = [f"--categorical={column}" for column in categories(name, split(name)[0])]
    seconds, trained = sgd(
        "boost", "train.csv", "--target", TABLES[name][0], "--test", "test.csv", *flags
    )
    return Result(
        seconds, {key: trained["test"][key] for key in ("log_loss", "r2") if key in trained["test"]}
    )


def table_by_catboost(name: str) -> Result:
    """Time CatBoost's default fit, with the texts and the categories declared."""
    from catboost import CatBoostClassifier, CatBoostRegressor
    from sklearn.metrics import log_loss

    target, texts, _ = TABLES[name]
    train, test = split(name)
    others = [
        *train.select_dtypes(exclude="number").columns.difference(texts),
        *categories(name, train),
    ]
    as_text = dict.fromkeys(texts + others, str)
    x, test_x = (
        rows.drop(columns=target).astype(as_text).fillna(dict.fromkeys(as_text, ""))
        for rows in (train, test)
    )
    kind = CatBoostClassifier if train[target].nunique() == 2 else CatBoostRegressor
    model = kind(thread_count=1, verbose=False, allow_writing_files=False)
    start = time.perf_counter()
    model.fit(x, train[target], cat_features=others, text_features=texts)
    seconds = time.perf_counter() - start
    if kind is CatBoostRegressor:
        return Result(seconds, {"r2": model.score(test_x, test[target])})
    return Result(seconds, {"log_loss": log_loss(test[target], model.predict_proba(test_x))})


def two_classes(name: str) -> tuple[Any, Array, Array]:
    """Return a LIBSVM file's rows, labels of ±1, and which rows are for training."""
    from sklearn.datasets import load_svmlight_file
    from sklearn.feature_extraction.text import TfidfTransformer

    with gzip.open(source(f"libsvm/{name}.svm.gz")) as file:
        x, y = load_svmlight_file(file, zero_based=True)
    if name == "news20":
        x, y = TfidfTransformer().fit_transform(x), y > 10
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x, np.where(y == y.max(), 1, -1), np.arange(len(y)) % 5 != 4


def objective(x: Any, y: Array, penalty: str, w: Array) -> float:
    """Return LIBLINEAR's objective for logistic loss, with C = 1."""
    return float(
        np.logaddexp(0, -y * (x @ w)).sum() + (abs(w).sum() if penalty == "l1" else w @ w / 2)
    )


def solved_by_sgd(problem: str) -> Result:
    """Time the fit alone, which goes on well past 1e-6."""
    from sklearn.datasets import dump_svmlight_file

    penalty, name = problem.split()
    x, y, train = two_classes(name)
    dump_svmlight_file(x[train], y[train], "train.svm")
    runs = [
        sgd("linear", "train.svm", f"--{penalty}={1 / train.sum()}", "--no-intercept")[1]
        for _ in range(2)
    ]
    w = np.zeros(x.shape[1])
    for term in runs[0]["coefficients"]:
        w[int(term["name"])] = term["estimate"]
    return Result(
        min(run["train_seconds"] for run in runs),
        {"objective": objective(x[train], y[train], penalty, w)},
    )


def solved_by_liblinear(problem: str) -> Result:
    """Time its best solver, at the loosest tolerance that comes within 1e-6 of our objective."""
    from liblinear import liblinearutil as liblinear

    penalty, name = problem.split()
    x, y, train = two_classes(name)
    goal = (1 + 1e-6) * solved_by_sgd(problem).scores["objective"]
    rows = liblinear.problem(y[train], x[train])

    def results() -> Iterator[Result]:
        for solver in [6] if penalty == "l1" else [0, 7]:
            for tolerance in 10 ** -np.arange(0, 9, 0.5):
                fit = partial(liblinear.train, rows, f"-s {solver} -e {tolerance} -q")
                model = fit()
                w = np.array(model.get_decfun()[0]) * model.get_labels()[0]
                if (value := objective(x[train], y[train], penalty, w)) <= goal:
                    yield Result(best_time(fit), {"objective": value})
                    break

    return min(results(), key=lambda result: result.seconds)


def write_stream(name: str, times: int, mark: str) -> Array:
    """Write shuffled training rows so many times, and the test rows, and return the test labels."""
    x, y, train = two_classes(name)
    if name == "news20":
        # Its newsgroups take turns, so every fifth row would be of groups that training hardly has.
        train = np.random.default_rng(1).permutation(train)

    def line(row: Any) -> str:
        entries = zip(x[row].indices, x[row].data, strict=True)
        return f"{y[row]}{mark} {' '.join(f'{index}:{value:.4g}' for index, value in entries)}\n"

    order = np.random.default_rng(0).permutation(np.flatnonzero(train))
    Path("train.txt").write_text("".join(map(line, order)) * times)
    Path("test.txt").write_text("".join(map(line, np.flatnonzero(~train))))
    return y[~train]


def streamed_by_sgd(name: str) -> Result:
    """Time the whole command on a long file, and score one pass over the rows themselves."""
    write_stream(name, STREAMS[name], "")
    command = ["bin/sgd", "train", "linear", "train.txt", "--stream", "--threads", "1"]
    seconds = best_time(partial(subprocess.run, command, check=True, capture_output=True))
    write_stream(name, 1, "")
    _, trained = sgd("linear", "train.txt", "--stream", "--test", "test.txt")
    return Result(seconds, {"log_loss": trained["test"]["log_loss"]})


def streamed_by_vowpal_wabbit(name: str) -> Result:
    """The same for its default update, in this process. Its parser has a thread of its own."""
    from vowpalwabbit import Workspace

    def run(flags: str) -> None:
        Workspace(f"--quiet --loss_function logistic {flags}").finish()

    write_stream(name, STREAMS[name], " |")
    seconds = best_time(partial(run, "-d train.txt"))
    y = write_stream(name, 1, " |")
    run("-d train.txt -f model.vw")
    run("-d test.txt -i model.vw -t -p scores.txt")
    return Result(seconds, {"log_loss": np.logaddexp(0, -y * np.loadtxt("scores.txt")).mean()})


def timed(package: str, job: Callable[[str], Result], names: list[str]) -> Timing:
    """Return the geometric mean of the times, with each set's time and scores as the note."""
    results = {}
    for name in names:
        results[name] = job(name)
        print(package, name, results[name], file=sys.stderr)
    notes = [
        f"{name} {seconds:.3g} s, "
        + ", ".join(f"{key} {value:.7g}" for key, value in scores.items())
        for name, (seconds, scores) in results.items()
    ]
    if names is TEXTS:
        notes.append(
            f"mean accuracy {mean(result.scores['accuracy'] for result in results.values()):.4f}"
        )
    return Timing(
        package, geometric_mean(result.seconds for result in results.values()), "; ".join(notes)
    )


def run(peer: str, case: list[str]) -> Timing:
    """Time one side of the case that is named."""
    problems = [f"{penalty} {name}" for penalty in ("l2", "l1") for name in PROBLEMS]
    jobs: dict[tuple[str, str], tuple[str, Callable[[str], Result], list[str]]] = {
        ("text", "sgd"): ("sgd", text_by_sgd, TEXTS),
        ("text", "svc"): ("scikit-learn", partial(text_by_scikit_learn, False), TEXTS),
        ("text", "logistic"): ("scikit-learn", partial(text_by_scikit_learn, True), TEXTS),
        ("tables", "sgd"): ("sgd", table_by_sgd, [*TABLES]),
        ("tables", "catboost"): ("catboost", table_by_catboost, [*TABLES]),
        ("solvers", "sgd"): ("sgd", solved_by_sgd, problems),
        ("solvers", "liblinear"): ("liblinear-official", solved_by_liblinear, problems),
        ("stream", "sgd"): ("sgd", streamed_by_sgd, [*STREAMS]),
        ("stream", "vw"): ("vowpalwabbit", streamed_by_vowpal_wabbit, [*STREAMS]),
    }
    return timed(*jobs[case[0], peer])


if __name__ == "__main__":
    main(
        {
            peer: partial(run, peer)
            for peer in ("sgd", "svc", "logistic", "catboost", "liblinear", "vw")
        }
    )

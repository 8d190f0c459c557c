"""Models as the engine takes them: a structure in JSON, and its numbers on the natural scale."""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.batch import Known, Needs, Observed, Points, Remembered, Request
from eloforge.data.column import label_name
from eloforge.parts.features import Feature
from eloforge.parts.k_factor import Kalman, KRule
from eloforge.parts.margin import Margin, MarginMultiplier
from eloforge.parts.outcome import Goals, Outcome
from eloforge.parts.part import Number, Part, Unit
from eloforge.parts.scale import per_point
from eloforge.parts.skills import Newcomers, Season, Skill
from eloforge.parts.terms import Equals, Regressor, Shift, Slope, Term

Key = TypeVar("Key")


@dataclasses.dataclass(frozen=True, match_args=False)
class Model(Protocol):
    """What the compiler reads of an `Elo`."""

    k_factor: float | KRule
    initial: float
    scale: float
    initial_ratings: Mapping[Any, float] | None
    outcome: Outcome
    regressors: Sequence[Regressor]
    terms: Sequence[Term | Slope]
    skills: Sequence[Skill]
    margin: Margin | Sequence[Margin] | None
    season: Season | None
    newcomers: Newcomers | None

    def numbers(self) -> dict[str, tuple[Any, Number]]: ...

    def margins(self) -> Sequence[Margin]: ...


class SkillColumn(NamedTuple):
    name: str
    context: str | None
    pace: bool
    uncertain: bool


class Program(NamedTuple):
    structure: str
    # For each model in the structure, its parameter sets and their weights in the ensemble.
    sets: list[Floats]
    shares: list[Floats]
    seeded: pa.Array | None
    # `needs` in JSON, for `update_one`.
    reader: str
    # The rest is for reading what the engine records.
    needs: Needs
    width: int
    skills: list[SkillColumn]
    regressors: list[str]
    initial: float
    scale: float
    # Equal for programs that need the same rows prepared.
    plan_key: str
    # The columns of skills' and features' contexts, and how many pairs of columns are remembered.
    contexts: list[str]
    pairs: int
    # The labels that transfers and `Equals` name, by column.
    named: dict[str, set[str]]

    @property
    def scored_width(self) -> int:
        """How many numbers of a forecast the metrics need. A second has the digits of 1 − E."""
        return max(self.width, 2 if self.needs.kind == "binary" else 1)

    @property
    def members(self) -> int:
        return sum(map(len, self.shares))


class Compiled(Protocol):
    """A model or an ensemble, as ratings know it."""

    @property
    def program(self) -> Program: ...

    def to_json(self) -> str: ...


# Compiling takes longer than rating a thousand matches, and `Elo()` is often written in a loop.
_recent: deque[tuple[Sequence[tuple[Model, float]], Program]] = deque(maxlen=4)


def compile_members(members: Sequence[tuple[Model, float]]) -> Program:
    for known, program in tuple(_recent):
        if known == members:
            return program
    compiler = _Compiler()
    for model, share in members:
        compiler.add(model, {}, np.array([share]))
    program = compiler.finish([model for model, _ in members])
    # Other models hold ids or labels, for which 1 and True are equal but not the same.
    if len(members) == 1 and not program.needs.columns and program.seeded is None:
        _recent.appendleft((members, program))
    return program


def compile_sets(model: Model, params: Mapping[str, Floats]) -> Program:
    """One model with many values for some of its parameters, which must be set in it."""
    compiler = _Compiler()
    compiler.add(model, params, np.ones(len(next(iter(params.values()), [0]))))
    return compiler.finish([model])


def compile_directions(model: Model, names: Sequence[str]) -> Program:
    """The model's own set, and then its derivative in each of these parameters."""
    # The conversions to the natural scale are analytic, so a complex step gives exact derivatives.
    numbers, steps = model.numbers(), np.eye(len(names) + 1)[1:] * 1e-100j
    program = compile_sets(model, {n: numbers[n][0] + s for n, s in zip(names, steps, strict=True)})
    point = compile_sets(model, {}).sets[0]
    return program._replace(sets=[np.vstack([point, program.sets[0][1:].imag * 1e100])])


class _Index(dict[Key, int], Generic[Key]):
    """Numbers its keys as they are first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


class _Compiler:
    """Collects what the members of an ensemble share: columns, rosters and features."""

    def __init__(self) -> None:
        self.numbers = _Index[Request]()
        self.inputs = _Index[tuple[str, int]]()
        self.pairs = _Index[tuple[int, ...]]()
        self.labels = _Index[str]()
        self.contexts = _Index[tuple[str, tuple[tuple[Any, Any], ...]]]()
        self.of_skills: set[int] = set()
        self.features = _Index[str]()
        self.skills = _Index[SkillColumn]()
        self.regressors = _Index[str]()
        self.seeded = _Index[Any]()
        self.reasons: dict[str, str] = {}
        self.groups: dict[str, list[tuple[Floats, Floats]]] = {}

    def add(self, model: Model, params: Mapping[str, Floats], shares: Floats) -> None:
        member = _Member(self, model, params)
        structure = json.dumps(member.structure())
        sets = np.empty((len(shares), len(member.values)), np.result_type(float, *params.values()))
        for column, values in enumerate(member.values):
            sets[:, column] = values
        self.groups.setdefault(structure, []).append((sets, shares))

    def roster(self, context: str | None, transfers: tuple[tuple[Any, Any], ...] = ()) -> int:
        return 0 if context is None else 1 + self.contexts[context, transfers]

    def column(self, request: Request) -> int:
        """The input that is this column of the batch."""
        return self.inputs["Column", self.numbers[request]]

    def finish(self, models: list[Model]) -> Program:
        season = self.reasons.get("season")
        contexts = [
            {
                "column": self.labels[name],
                "transfers": pairs,
                "has_skills": roster in self.of_skills,
            }
            for roster, (name, pairs) in enumerate(self.contexts, 1)
        ]
        plan = {
            "contexts": contexts,
            "features": [json.loads(feature) for feature in self.features],
            "pairs": list(self.pairs),
            "inputs": [{kind: index} for kind, index in self.inputs],
            "season": None if season is None else self.labels[season],
            "numbers": len(self.numbers),
            "newcomers": any(model.newcomers for model in models),
        }
        first, groups = models[0], self.groups.values()
        needs = Needs(first.outcome.kind, (*self.numbers,), (*self.labels,), **self.reasons)
        big = any(isinstance(entity, int) and entity >= 2**63 for entity in self.seeded)
        return Program(
            structure=f'{{"plan": {json.dumps(plan)}, "models": [{", ".join(self.groups)}]}}',
            sets=[np.concatenate([sets for sets, _ in group]) for group in groups],
            shares=[np.concatenate([shares for _, shares in group]) for group in groups],
            seeded=pa.array([*self.seeded], pa.uint64() if big else None) if self.seeded else None,
            reader=_reader(needs),
            needs=needs,
            width=min(model.outcome.width for model in models),
            skills=list(self.skills),
            regressors=list(self.regressors),
            initial=first.initial,
            scale=first.scale,
            plan_key=repr((plan, needs, *self.seeded)),
            contexts=list(dict.fromkeys(name for name, _ in self.contexts)),
            pairs=len(self.pairs),
            named=self.named(),
        )

    def named(self) -> dict[str, set[str]]:
        named: dict[str, set[str]] = {}
        for column, pairs in self.contexts:
            if pairs:
                named.setdefault(column, set()).update(*pairs)
        for each in self.numbers:
            if isinstance(each, Known) and each.equals is not None:
                named.setdefault(each.column, set()).add(each.equals)
        return named


class _Member:
    """Writes one model's structure, in which each number is an index into `values`."""

    def __init__(self, shared: _Compiler, model: Model, params: Mapping[str, Floats]) -> None:
        self.shared, self.model = shared, model
        numbers = model.numbers()
        given = {name: params.get(name, value) for name, (value, _) in numbers.items()}
        initial, point = given["initial"], per_point(given["scale"])
        self.values: list[Any] = [0.0, initial, point]
        self.index: dict[str, int] = {}
        for name, value in given.items():
            if value is not None:
                self.index[name] = len(self.values)
                self.values.append(_natural(value, numbers[name][1].unit, initial, point))

    def structure(self) -> dict[str, Any]:
        model, index, margins = self.model, self.index, self.model.margins()
        shifts = [term for term in model.terms if isinstance(term, Term)]
        if model.season:
            self.shared.reasons["season"] = model.season.column
        return {
            "skills": self.skills(),
            "outcome": self.outcome(),
            "regressors": [self.regressor(regressor) for regressor in model.regressors],
            "terms": [self.term(term) for term in shifts if not term.forecast_only],
            "forecast_terms": [self.term(term) for term in shifts if term.forecast_only],
            "slopes": [self.term(term) for term in model.terms if isinstance(term, Slope)],
            "margins": [self.margin(m) for m in margins if not isinstance(m, MarginMultiplier)],
            "multipliers": [self.margin(m) for m in margins if isinstance(m, MarginMultiplier)],
            # An unset number of a season is 0, which is the first of `values`.
            "season": model.season and {"to": 0, "sd": 0} | self.rule(model.season, "season"),
            "newcomers": model.newcomers and self.rule(model.newcomers, "newcomers"),
            "sharpness": index.get("temperature"),
            "shrinkage": index.get("shrinkage"),
            "seeds": self.seeds(),
            "initial": 1,
            "per_point": 2,
        }

    def rule(self, part: Part, name: str) -> dict[str, Any]:
        """A part under its class's name, with an index for each of its numbers that is set."""
        rule: dict[str, Any] = {"kind": type(part).__name__}
        for field in dataclasses.fields(part):
            value, dotted = getattr(part, field.name), f"{name}.{field.name}"
            if dotted in self.index:
                rule[field.name] = self.index[dotted]
            elif isinstance(value, tuple):
                rule[field.name] = [self.index[f"{dotted}.{at}"] for at in range(len(value))]
        return rule

    def k_factor(self, rule: float | KRule, name: str) -> dict[str, Any]:
        if isinstance(rule, Kalman) and np.any(self.values[self.index[f"{name}.drift"]]):
            self.shared.reasons.setdefault("timed", "Kalman, unless its drift is 0,")
        if isinstance(rule, KRule):
            return {"k_factor": self.rule(rule, name), "parameter": name}
        return {"k_factor": {"kind": "Constant", "k": self.index[name]}, "parameter": name}

    def skills(self) -> list[dict[str, Any]]:
        model = self.model
        skills = [self.skill(Skill("overall", k_factor=model.k_factor), "", "k_factor")]
        if isinstance(model.outcome, Goals):
            pace = Skill("pace", k_factor=model.outcome.pace_k_factor, pace=True)
            skills.append(self.skill(pace, "outcome.", "pace_k_factor"))
        return skills + [
            self.skill(each, f"skills.{each.name}.", "k_factor") for each in model.skills
        ]

    def skill(self, skill: Skill, prefix: str, k_name: str) -> dict[str, Any]:
        transfers = [(old, new) for old, row in (skill.transfer or {}).items() for new in row]
        labelled = tuple((label_name(old), label_name(new)) for old, new in transfers)
        column = SkillColumn(
            skill.name, skill.context, skill.pace, isinstance(skill.k_factor, Kalman)
        )
        if (fade := self.index.get(f"{prefix}half_life")) is not None:
            self.shared.reasons.setdefault("timed", f"{prefix}half_life")
        self.shared.of_skills.add(roster := self.shared.roster(skill.context, labelled))
        return self.k_factor(skill.k_factor, prefix + k_name) | {
            "column": self.shared.skills[column],
            "roster": roster,
            "pace": skill.pace,
            "fade": fade,
            "transfer": [self.index[f"{prefix}transfer.{old}.{new}"] for old, new in transfers],
        }

    def outcome(self) -> dict[str, Any]:
        outcome = self.rule(self.model.outcome, "outcome")
        if isinstance(self.model.outcome, Goals):
            outcome["points"] = [self.shared.column(Points(side, "Goals")) for side in (0, 1)]
        return outcome

    def regressor(self, regressor: Regressor) -> dict[str, Any]:
        name, penalty = f"regressors.{regressor.name}", regressor.penalty
        if regressor.k_factor is None:
            k_factor = self.k_factor(self.model.k_factor, "k_factor")
        else:
            k_factor = self.k_factor(regressor.k_factor, f"{name}.k_factor")
        return k_factor | {
            "column": self.shared.regressors[regressor.name],
            "input": self.input(regressor),
            "pace": regressor.pace,
            "initial": self.index[f"{name}.initial"],
            "penalty": penalty and {penalty.upper(): self.index[f"{name}.lambda_reg"]},
            "parameter": f"{name}.k_factor",
        }

    def term(self, term: Term | Slope) -> dict[str, Any]:
        name = f"terms.{term.name}.weight"
        pace = isinstance(term, Term) and term.pace
        return {
            "input": self.input(term),
            "weight": self.index[name],
            "pace": pace,
            "parameter": name,
        }

    def input(self, part: Shift | Slope) -> int:
        values, shared, default = part.values, self.shared, part.default
        if isinstance(values, Feature):
            return shared.inputs["Feature", self.feature(values)]
        if isinstance(values, tuple) and default is None:
            columns = tuple(shared.numbers[Remembered(name, values)] for name in values)
            return shared.inputs["Pair", shared.pairs[columns]]
        if isinstance(values, tuple):
            return shared.column(Known(*values, default=default))
        if isinstance(part, Shift) and not (part.signed or part.pace):
            shared.reasons.setdefault("unsigned", f"{type(part).__name__} {part.name!r}")
        if isinstance(values, Equals):
            return shared.column(Known(values.column, equals=values.label, default=default))
        return shared.column(Known(values, default=default))

    def feature(self, feature: Feature) -> int:
        fields = dataclasses.asdict(feature)
        columns = fields.pop("columns", None)
        self.shared.reasons.setdefault("remembers", type(feature).__name__)
        if feature.timed:
            self.shared.reasons.setdefault("timed", type(feature).__name__)
        described = {
            "roster": self.shared.roster(fields.pop("context")),
            "amounts": columns and [self.shared.numbers[Observed(name)] for name in columns],
            "rule": {"kind": type(feature).__name__} | {k: float(v) for k, v in fields.items()},
        }
        return self.shared.features[json.dumps(described)]

    def margin(self, margin: Margin) -> dict[str, Any]:
        kind, column = type(margin).__name__, margin.column
        request = Points(None, f"{kind}, without a column,") if column is None else Observed(column)
        name = "margin" if isinstance(self.model.margin, Margin) else f"margin.{margin.key()}"
        return self.rule(margin, name) | {"input": self.shared.column(request)}

    def seeds(self) -> list[float | None]:
        ratings = self.model.initial_ratings or {}
        by_code = {self.shared.seeded[entity]: rating for entity, rating in ratings.items()}
        return [by_code.get(code) for code in range(max(by_code, default=-1) + 1)]


def _reader(needs: Needs) -> str:
    index = {name: at for at, name in enumerate(needs.columns)}
    numbers = []
    for each in needs.numbers:
        fields = each._asdict()
        named = {field: index.get(fields[field]) for field in fields.keys() & {"column", "less"}}
        numbers.append({"kind": type(each).__name__} | fields | named)
    labels = [index[name] for name in needs.labels]
    season = None if needs.season is None else needs.labels.index(needs.season)
    reader = {"kind": needs.kind, "columns": list(index), "numbers": numbers, "labels": labels}
    return json.dumps(reader | {"season": season, "timed": bool(needs.timed)})


def _natural(value: Any, unit: Unit, initial: Any, point: Any) -> Any:
    match unit:
        case Unit.POINTS:
            return value * point
        case Unit.PER_POINT:
            return value / point
        case Unit.RATING:
            return (value - initial) * point
        case Unit.HALF_LIFE:
            return math.log(2) / value
        case Unit.DIVISOR:
            return 1 / value
        case Unit.NONE:
            return value

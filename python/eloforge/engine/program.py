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
from eloforge.data.batch import Known, Needs, Observed, Points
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
    # Whether a match needs nothing but its sides and its score.
    bare: bool
    # The rest is for reading what the engine records.
    needs: Needs
    width: int
    skills: list[SkillColumn]
    regressors: list[str]
    initial: float
    scale: float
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
    if len(members) == 1 and program.bare and program.seeded is None:
        _recent.appendleft((members, program))
    return program


def compile_sets(model: Model, params: Mapping[str, Floats]) -> Program:
    """One model with many values for some of its parameters, which must be set in it."""
    compiler = _Compiler()
    compiler.add(model, params, np.ones(len(next(iter(params.values()), [0]))))
    return compiler.finish([model])


class _Index(dict[Key, int], Generic[Key]):
    """Numbers its keys as they are first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


class _Compiler:
    """Collects what the members of an ensemble share: columns, rosters and features."""

    def __init__(self) -> None:
        self.numbers = _Index[Known | Observed | Points]()
        self.labels = _Index[str]()
        self.contexts = _Index[tuple[str, tuple[tuple[Any, Any], ...]]]()
        self.features = _Index[str]()
        self.skills = _Index[SkillColumn]()
        self.regressors = _Index[str]()
        self.seeded = _Index[Any]()
        self.reasons: dict[str, str] = {}
        self.groups: dict[str, list[tuple[Floats, Floats]]] = {}

    def add(self, model: Model, params: Mapping[str, Floats], shares: Floats) -> None:
        member = _Member(self, model, params)
        structure = json.dumps(member.structure())
        sets = np.empty((len(shares), len(member.values)))
        for column, values in enumerate(member.values):
            sets[:, column] = values
        self.groups.setdefault(structure, []).append((sets, shares))

    def roster(self, context: str | None, carries: tuple[tuple[Any, Any], ...] = ()) -> int:
        return 0 if context is None else 1 + self.contexts[context, carries]

    def finish(self, models: list[Model]) -> Program:
        season = self.reasons.get("season")
        contexts = [
            {"column": self.labels[name], "carries": pairs} for name, pairs in self.contexts
        ]
        plan = {
            "contexts": contexts,
            "features": [json.loads(feature) for feature in self.features],
            "season": None if season is None else self.labels[season],
            "numbers": len(self.numbers),
        }
        first, groups = models[0], self.groups.values()
        needs = Needs(first.outcome.kind, (*self.numbers,), (*self.labels,), **self.reasons)
        big = any(isinstance(entity, int) and entity >= 2**63 for entity in self.seeded)
        return Program(
            structure=f'{{"plan": {json.dumps(plan)}, "models": [{", ".join(self.groups)}]}}',
            sets=[np.concatenate([sets for sets, _ in group]) for group in groups],
            shares=[np.concatenate([shares for _, shares in group]) for group in groups],
            seeded=pa.array([*self.seeded], pa.uint64() if big else None) if self.seeded else None,
            bare=not (needs.numbers or needs.labels or needs.timed),
            needs=needs,
            width=min(model.outcome.width for model in models),
            skills=list(self.skills),
            regressors=list(self.regressors),
            initial=first.initial,
            scale=first.scale,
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
        model, index = self.model, self.index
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
            "margins": self.margins(),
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
            return {"k_factor": self.rule(rule, name), "culprit": name}
        return {"k_factor": {"kind": "Constant", "k": self.index[name]}, "culprit": name}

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
        carries = [(old, new) for old, row in (skill.transfer or {}).items() for new in row]
        labelled = tuple((label_name(old), label_name(new)) for old, new in carries)
        column = SkillColumn(
            skill.name, skill.context, skill.pace, isinstance(skill.k_factor, Kalman)
        )
        if (fade := self.index.get(f"{prefix}half_life")) is not None:
            self.shared.reasons.setdefault("timed", f"{prefix}half_life")
        return self.k_factor(skill.k_factor, prefix + k_name) | {
            "column": self.shared.skills[column],
            "roster": self.shared.roster(skill.context, labelled),
            "pace": skill.pace,
            "fade": fade,
            "transfer": [self.index[f"{prefix}transfer.{old}.{new}"] for old, new in carries],
        }

    def outcome(self) -> dict[str, Any]:
        outcome = self.rule(self.model.outcome, "outcome")
        if isinstance(self.model.outcome, Goals):
            outcome["points"] = [self.shared.numbers[Points(side, "Goals")] for side in (0, 1)]
        return outcome

    def regressor(self, regressor: Regressor) -> dict[str, Any]:
        name, penalty = f"regressors.{regressor.name}", regressor.penalty
        if regressor.k_factor is None:
            k_factor = self.k_factor(self.model.k_factor, "k_factor")
        else:
            k_factor = self.k_factor(regressor.k_factor, f"{name}.k_factor")
        return k_factor | {
            "column": self.shared.regressors[regressor.name],
            "source": self.source(regressor),
            "pace": regressor.pace,
            "initial": self.index[f"{name}.initial"],
            "penalty": penalty and {penalty.upper(): self.index[f"{name}.lambda_reg"]},
            "culprit": f"{name}.k_factor",
        }

    def term(self, term: Term | Slope) -> dict[str, Any]:
        name = f"terms.{term.name}.weight"
        pace = isinstance(term, Term) and term.pace
        return {
            "source": self.source(term),
            "weight": self.index[name],
            "pace": pace,
            "culprit": name,
        }

    def source(self, part: Shift | Slope) -> dict[str, int]:
        values = part.values
        if isinstance(values, Feature):
            return {"Feature": self.feature(values)}
        if isinstance(values, tuple):
            return {"Column": self.shared.numbers[Known(*values)]}
        if isinstance(part, Shift) and not (part.signed or part.pace):
            self.shared.reasons.setdefault("unsigned", f"{type(part).__name__} {part.name!r}")
        if isinstance(values, Equals):
            return {"Column": self.shared.numbers[Known(values.column, equals=values.label)]}
        return {"Column": self.shared.numbers[Known(values)]}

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

    def margins(self) -> list[dict[str, Any]]:
        margins, alone = [], isinstance(self.model.margin, Margin)
        # A multiplier acts on the whole gradient, so it comes after those that add to it.
        for margin in sorted(self.model.margins(), key=lambda m: isinstance(m, MarginMultiplier)):
            kind, column = type(margin).__name__, margin.column
            request = (
                Points(None, f"{kind}, without a column,") if column is None else Observed(column)
            )
            rule = self.rule(margin, "margin" if alone else f"margin.{margin.key()}")
            margins.append({"column": self.shared.numbers[request], "rule": rule})
        return margins

    def seeds(self) -> list[float | None]:
        ratings = self.model.initial_ratings or {}
        by_code = {self.shared.seeded[entity]: rating for entity, rating in ratings.items()}
        return [by_code.get(code) for code in range(max(by_code, default=-1) + 1)]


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

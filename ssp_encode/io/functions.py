"""A user's own encoder function: importing it, and a hash that changes only with what it computes."""

import ast
import hashlib
import importlib.util
import inspect
import re
import sys
import sysconfig
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.atomic import remember_inputs
from ssp_encode._util.cache import digest
from ssp_encode.dataset.chain import Chain
from ssp_encode.errors import DataError, UsageError

EncoderFunction: TypeAlias = Callable[[Chain], ArrayLike]


def function_name(function: EncoderFunction) -> str:
    """Name the track of a function."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return re.sub(r"[^a-z0-9_]", "", name.lower()) or "function"


def function_description(function: EncoderFunction) -> str | None:
    """Return the first paragraph of a function's docstring as one sentence, for a methods paragraph."""
    docstring = inspect.cleandoc(getattr(function, "func", function).__doc__ or "")
    text = " ".join(docstring.partition("\n\n")[0].split())
    return f"{text.removesuffix('.')}." if text else None


def import_function(reference: str) -> EncoderFunction:
    """Run ``file.py`` and return its function, given ``file.py:function``."""
    file, _, name = reference.rpartition(":")
    path = Path(file)
    spec = importlib.util.spec_from_file_location(f"ssp_encode_user_{path.stem}", path) if file else None
    if spec is None or spec.loader is None or not name.isidentifier():
        raise UsageError(f"expected FILE.py:FUNCTION, not {reference!r}")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    sys.path.append(str(path.absolute().parent))  # so that the file can import its neighbours
    remember_inputs([path])
    try:
        # Python's cache of compiled files misses an edit of the same length within the same second.
        exec(compile(path.read_bytes(), spec.origin or file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise DataError(f"{path} cannot be imported: {type(error).__name__}: {error}") from error
    function: EncoderFunction | None = getattr(module, name, None)
    if not callable(function):
        raise DataError(f"{path} has no function {name}")
    return function


def function_fingerprint(function: object) -> str:
    """Hash the code of a function and its helpers, and then the values that they name, but no data file.

    The parts are the kind of hash and those two, joined by colons. `Origin.conflict_with` compares them.
    """
    codes: list[object] = []
    module = getattr(getattr(function, "func", function), "__module__", "")
    values = _described(function, set(), module, codes)
    is_compiled = any(isinstance(code, _Compiled) for code in codes)
    kind = str(sys.implementation.cache_tag) if is_compiled else "source"
    return f"{kind}:{digest(sorted(set(map(digest, codes))))}:{digest(values)}"


def _described(value: object, seen: set[int], module: str, codes: list[object]) -> object:
    """Turn a value into something that JSON can hold, and add any code to ``codes``.

    What is none of the usual kinds goes by its type.
    """
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if id(value) in seen:
        return None
    describe = partial(_described, seen=seen | {id(value)}, module=module, codes=codes)
    if isinstance(value, Mapping):
        return sorted((str(key), digest(describe(item))) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return sorted(digest(describe(item)) for item in value)
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return describe([value.__func__, value.__self__])
    if hasattr(value, "__wrapped__"):
        return describe(value.__wrapped__)
    if isinstance(value, FunctionType) and not _is_installed(value, module):
        codes.append(_code(value))
        return describe([value.__defaults__, value.__kwdefaults__, _named_by(value)])
    if type(value).__module__ == module and hasattr(value, "__dict__"):
        return describe([vars(value), inspect.getattr_static(value, "__call__", None)])
    return type(value).__name__


def _is_installed(function: FunctionType, module: str) -> bool:
    """Tell a library's function, which changes with every release, from the user's own."""
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    return function.__module__ != module and function.__code__.co_filename.startswith((*libraries, "<frozen"))


class _Compiled(list[object]):
    """Bytecode, which differs between versions of Python."""


def _code(function: FunctionType) -> object:
    """Where the source is not at hand, the compiled code stands in for it."""
    with suppress(OSError, SyntaxError, ValueError):
        return _outline(_definition(function))
    return _Compiled(
        [
            code.co_code.hex(),
            code.co_names,
            [_described(constant, set(), "", []) for constant in code.co_consts],
        ]
        for code in _nested(function.__code__)
    )


def _definition(function: FunctionType) -> ast.AST:
    """Parse a function. A lambda is the smallest one on its line that holds all of its instructions."""
    if function.__name__ != "<lambda>":
        return ast.parse(textwrap.dedent(inspect.getsource(function)))
    code = function.__code__
    places = [
        (line, column) for line, _, column, end in code.co_positions() if line and column is not None and end
    ]
    around = [
        node
        for node in ast.walk(ast.parse("".join(inspect.findsource(function)[0])))
        if isinstance(node, ast.Lambda)
        and node.lineno == code.co_firstlineno
        and all(
            (node.body.lineno, node.body.col_offset) <= place < (node.end_lineno, node.end_col_offset)
            for place in places
        )
    ]
    return max(around, key=lambda node: node.col_offset)


def _outline(node: object) -> object:
    """Describe a syntax tree alike in all versions of Python, and without its docstrings.

    Each version adds fields, which are empty where older code does not use them.
    """
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_idle(item)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.JoinedStr):  # versions differ in the empty texts that they put between its fields
        return [_outline(item) for item in node.values if getattr(item, "value", None) != ""]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _outline(value) for name, value in ast.iter_fields(node)}
    return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]


def _is_idle(statement: object) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _named_by(function: FunctionType) -> dict[str, object]:
    """Return the global and enclosed values that a function, or one inside it, names."""
    names = {name for code in _nested(function.__code__) for name in code.co_names}
    enclosed = inspect.getclosurevars(function).nonlocals
    return {**{name: function.__globals__[name] for name in names & function.__globals__.keys()}, **enclosed}

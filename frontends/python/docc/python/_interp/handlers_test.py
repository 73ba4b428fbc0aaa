"""`try`, with `except`, `else` and `finally`."""

import math

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, natively, needs_python

X = np.array([2.0, 0.0, -1.0, 800.0, 4.0, 0.0, 3.0])


class StepError(ValueError):
    pass


def risky(x):
    if x == 3:
        raise StepError(f"not {x}")
    return math.log(x) + math.exp(x) + 1 / (x - 2)


def test_each_clause_gets_its_own_exceptions_and_the_variables_as_they_were():
    def f(a):
        total, codes = 0, []
        for x in a:
            stage = 0
            try:
                stage = 1
                total += risky(float(x))
                stage = 2.5
            except StepError:
                codes.append(-stage)
            except (ZeroDivisionError, OverflowError):
                continue
            except ValueError:
                codes.append(10 * stage)
            else:
                codes.append(stage)
        return total, codes, stage

    agree(f, X, then=[(X[:1],), (X[4:5],)], targets=("none", "openmp"))


def test_an_exception_ends_the_loops_inside():
    def f(a, n):
        total = np.zeros(2)
        try:
            for i in range(n):
                for j in range(2):
                    a[i + j] += 1
                total = total + a[i]
        except IndexError:
            return i, j, total
        return total

    natively(f, X, 20, then=[(X, 3)])


def test_containers():
    def f(n):
        table, stack, misses = {}, [], 0
        for k in range(n):
            try:
                table[k % 5] += stack.pop()
            except KeyError:
                table[k % 5] = 0
            except LookupError:
                stack += [k, k]
                misses += 1
        return table, stack, misses

    natively(f, 40)


def test_what_no_clause_catches_goes_on():
    def f(a, k):
        try:
            try:
                return 1 / int(a[k])
            except KeyError:
                return "inner"
        except IndexError:
            return "outer"

    agree(f, X, 0, then=[(X, 9), (X, 1)], raises=ZeroDivisionError)


def test_an_exception_in_else_or_in_a_clause_is_not_caught_beside_it():
    def f(a, j, k):
        try:
            x = a[j]
        except IndexError:
            x = a[k]
        else:
            x += a[k]
        return x

    agree(f, X, 0, 1, then=[(X, 9, 1), (X, 9, 9), (X, 0, 9)], raises=IndexError)


def test_finally_runs_on_every_way_out():
    def f(log, a, stop):
        for k in range(9):
            try:
                try:
                    if k == 1:
                        continue
                    if k == stop:
                        break
                    if k == -stop:
                        return len(log)
                    log.append(a[k])
                finally:
                    log.append(k)
            finally:
                log.append(None)
        return k

    for stop in (3, -4, 20):
        wanted, got = [], []
        for function, log in ((f, wanted), (compiled := native(f), got)):
            try:
                log.append(function(log, X, stop))
            except IndexError as error:
                log.append(str(error))
        assert got == wanted and compiled._variants and compiled._splits is None


def test_the_exception_itself():
    def f(a):
        messages = []
        for x in a:
            try:
                risky(float(x))
            except StepError as error:
                return f"{error!r} after {len(messages)}"
            except Exception:
                messages.append(x)
        return None

    def again(a, k):
        try:
            return risky(float(a[k]))
        except (IndexError, StepError):
            a[0] = 7
            raise

    def other(a, k):
        try:
            return a[k]
        except IndexError as error:
            raise KeyError(k) from error

    agree(f, X)
    for k, kind, message in ((9, IndexError, "9"), (6, StepError, "not 3")):
        with pytest.raises(kind, match=message):
            native(again)(a := X.copy(), k)
        assert a[0] == 7
    with pytest.raises(KeyError) as raised:
        native(other)(X, 9)
    assert type(raised.value.__cause__) is IndexError


def test_host_calls():
    def f(matrices):
        total = 0.0
        for matrix in matrices:
            try:
                total += np.linalg.cholesky(matrix).sum()
            except np.linalg.LinAlgError:
                total -= 100
        return total

    agree(f, np.array([np.eye(3), -np.eye(3), 4 * np.eye(3)]))


def test_array_statements():
    def f(a, b, places):
        try:
            return (a + b)[places]
        except ValueError:
            return "shapes"
        except IndexError:
            return "places"

    natively(f, X, X, np.arange(3), then=[(X, X[:3], np.arange(3)), (X, X, np.arange(30))])


def test_what_python_would_not_raise_is_not_caught():
    def f(x, n):
        try:
            return x**0.5, n * n
        except (ValueError, OverflowError):
            return None

    agree(f, -4.0, 3, then=[(4.0, 2**40)], may_run_in_python=True)


def test_a_loop_under_a_handler_for_interrupts_is_left_to_python():
    def f(n):
        total = 0
        try:
            for k in range(n):
                total += k
        except KeyboardInterrupt:
            pass
        return total

    needs_python("after an interrupt", f, 10)

"""Prints a bench's figures beside their targets, in the form that bench/all gathers."""

Result = tuple[str, float, str, float]  # a name, the figure, ">=" or "<=", and the target


def report(results: list[Result]) -> bool:
    """Returns whether all are met."""
    missed = 0
    for name, value, relation, target in results:
        is_met = value >= target if relation == ">=" else value <= target
        missed += not is_met
        print(f"{name:56}{value:9.2f}  {relation} {target:<6.3g} {'met' if is_met else 'MISSED'}")
    return missed == 0

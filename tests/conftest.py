"""How scripts/test divides the end-to-end tests among its passes."""


def pytest_addoption(parser):
    parser.addoption("--lane", choices=["alone", "patient", "patient-lengthy", "guest"],
                     help="see scripts/test")
    parser.addoption("--brief", action="store_true", help="leave out the tests marked lengthy")


def lane_of(test):
    if test.get_closest_marker("guest"):
        return "guest"
    if test.get_closest_marker("patient"):
        return "patient-lengthy" if test.get_closest_marker("lengthy") else "patient"
    return "alone"


def is_chosen(test, options):
    return (options.lane in (None, lane_of(test))
            and not (options.brief and test.get_closest_marker("lengthy")))


def pytest_collection_modifyitems(config, items):
    """Unlike -m, these options combine with a choice of the user's own."""
    config.hook.pytest_deselected(items=[t for t in items if not is_chosen(t, config.option)])
    items[:] = [test for test in items if is_chosen(test, config.option)]

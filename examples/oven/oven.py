def warm() -> int:
    return 180


def grill() -> int:
    return 180

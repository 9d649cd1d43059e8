"""Why a finding has no script."""


class CannotExport(Exception):
    """The message says why."""


class TooPlain(CannotExport):
    """Values that the finding needs told apart came out alike."""

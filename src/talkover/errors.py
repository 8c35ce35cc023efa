"""What talkover raises and warns of."""


class TalkoverError(Exception):
    """A problem that the user can fix. The message is one line that names the cause."""


class TalkoverWarning(UserWarning):
    """Something the user should know about a result that is still usable."""

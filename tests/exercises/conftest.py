from quiz_fixtures import mirror, quiz  # noqa: F401

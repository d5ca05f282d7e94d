import pytest

AUTH = """
    import hmac

    MAX_TRIES = 3


    class Session:
        def verify(self, token, secret):
            expected = hmac.new(secret, self.user.encode(), "sha256").hexdigest()
            return hmac.compare_digest(token, expected) and not self.is_expired()


    def verify_token(token, secret):
        user, _, signature = token.partition(".")
        expected = hmac.new(secret, user.encode(), "sha256").hexdigest()
        return user if hmac.compare_digest(signature, expected) else None


    def run(jobs):
        for job in sorted(jobs, key=len):
            job.start(retries=MAX_TRIES)
"""
BILLING = """
    def charge_card(card, amount):
        if amount <= 0:
            raise ValueError("nothing to charge")
        return card.gateway.submit(card.number, round(amount * 100))
"""
CODE = {"src/auth.py": AUTH, "src/billing/cards.py": BILLING}


@pytest.fixture
def project(core):
    """Makes a repository whose first commit has the code and these documents."""
    return lambda documents=None, **more: core.repo(files=CODE | (documents or {}), **more)

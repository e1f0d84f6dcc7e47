"""A small repository, and short ways to ask about it."""

import json
import subprocess
import sys

from codectx import Assembler

QUERY = "Cart.total adds the wrong tax"
SHOP = {
    "shop/cart.py": '''from shop.tax import rate_for


class Cart:
    """What a customer is about to buy."""

    def __init__(self, prices):
        self.prices = prices

    def total(self, country):
        """The sum of the prices, with tax."""
        return sum(self.prices) * rate_for(country)
''',
    "shop/tax.py": 'RATES = {"de": 1.19}\n\n\ndef rate_for(country):\n    return RATES.get(country, 1)\n',
    "tests/test_cart.py": "from shop.cart import Cart\n\n\ndef test_total():\n    assert Cart([1]).total('us') == 1\n",
}


def ask(root, query=QUERY, **request):
    """One answer, from an assembler that remembers nothing but what is on the disk."""
    with Assembler(root) as assembler:
        return assembler.assemble(query, **request)


def places(result):
    return {each.id: each.spans for each in result.included if each.path}


def codes(result):
    return [warning.code for warning in result.warnings]


def start(*arguments, **options):
    command = [sys.executable, "-m", "codectx", *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def printed_by(process):
    out, err = process.communicate(timeout=120)
    assert b"Traceback" not in err, err.decode()
    return json.loads(out)

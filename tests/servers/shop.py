"""A repository small enough to be embedded on the spot, so that every process is in the same semantic mode."""

import subprocess

FILES = {
    "shop/cart.py": '''\
from shop.tax import rate_for


class Cart:
    def __init__(self, region):
        self.region = region
        self.lines = []

    def add(self, price, quantity=1):
        self.lines.append((price, quantity))

    def total(self):
        """The amount to pay, with tax."""
        net = sum(price * quantity for price, quantity in self.lines)
        return round(net * (1 + rate_for(self.region)), 2)
''',
    "shop/tax.py": "def rate_for(region):\n"
    + "".join(f"    if region in {tuple(range(n * 100, n * 100 + 22))}:\n        return 0.{n + 40}\n" for n in range(8))
    + "    raise KeyError(region)\n",
    "shop/ship.py": "def postage(weight):\n    return 4 if weight < 2 else 9\n",
}
QUERY = "Cart.total is wrong when rate_for does not know the region"
# Only in the whole of `rate_for`, which fits a budget of 750 alone, but not beside the cart.
LONG_ID, LONG_LINE = "shop/tax.py::rate_for", "return 0.45"


def write_shop(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="\n")
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Open the shop")
    return root.resolve()


def git(root, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True)

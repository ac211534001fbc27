"""Writes small TorchScript archives by hand, with whatever text a test wants in them."""

import pickle
import zipfile

CODE = """class Net(Module):
  __parameters__ = []
  labels : Dict[str, str]
  def forward(self: __torch__.Net, x: Tensor) -> Tensor:
{}
    return x
"""


def write_archive(path, statements, text="words"):
    """`text` is a key and a value of an attribute, the Python source and its file, and an extra file and its name."""
    state = pickle.dumps({"labels": {text: text}}, 2)[2:-1]
    entries = {
        "version": "3\n",
        "data.pkl": b"\x80\x02c__torch__\nNet\n)\x81" + state + b"b.",
        "constants.pkl": pickle.dumps((), 2),
        "code/__torch__.py": CODE.format("\n".join(f"    {statement}" for statement in statements)),
        "code/__torch__.py.debug_pkl": pickle.dumps(((0, ((text, text, 7), 0, len(text))),), 2),
        f"extra/{text}": text,
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(f"net/{name}", content)
    return path

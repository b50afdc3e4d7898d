"""Prints a digest of each Python file named on standard input, without its function bodies and docstrings."""
import ast
import hashlib
import sys
import warnings

warnings.simplefilter("ignore")


class Shape(ast.NodeTransformer):
    def visit_FunctionDef(self, node):
        node.body = []
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Expr(self, node):
        return None if isinstance(node.value, ast.Constant) else node


for path in sys.stdin.read().splitlines():
    with open(path, "rb") as file:
        source = file.read()
    try:
        tree = ast.parse(source)
        compile(tree, path, "exec")
        print(hashlib.sha256(ast.dump(Shape().visit(tree)).encode()).hexdigest())
    except SyntaxError:
        print("invalid")

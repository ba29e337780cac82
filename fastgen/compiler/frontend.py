"""x"""

from fastgen.compiler.decorators import InlineCompiler, use_part_compiler


def compile_only_parts() -> None:
    use_part_compiler(InlineCompiler)

"""Writes the source file that defines Commit()."""

_COMMAND = """
commit=$(sed -n 's/^STABLE_TANDEM_COMMIT //p' "$1")
cat >"$2" <<SOURCE
namespace tandem::internal {
const char* Commit() { return "${commit:-unknown}"; }
}
SOURCE
"""

def _commit_source(ctx):
    source = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        inputs = [ctx.info_file],
        outputs = [source],
        command = _COMMAND,
        arguments = [ctx.info_file.path, source.path],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([source]))]

commit_source = rule(
    implementation = _commit_source,
    doc = "The commit is the one that tools/bazel/status.sh reports, in builds that run it.",
)

"""The check that holds the built-in algorithms to the public headers."""

import runpy

internal_uses = runpy.run_path("tools/python/public_headers.py")["internal_uses"]


def test_an_algorithm_may_use_only_what_is_public(tmp_path):
    source = tmp_path / "algorithm.cc"
    source.write_text('#include "tandem/open.h"  // Nothing internal.\n#include <vector>\n')
    assert internal_uses(source, {"open.h"}) == []
    source.write_text(
        '#include "tandem/core/hidden.h"\nnamespace tandem::internal {\nauto x = internal::Has;\n'
    )
    assert internal_uses(source, {"open.h"}) == ["core/hidden.h", "internal", "internal::Has"]

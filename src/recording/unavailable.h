/* What a source may record as unavailable, where that changes how the rest is to be read. */
#pragma once

#define WHAT_SOME_SAMPLES "part of the samples"

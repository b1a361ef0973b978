// Older releases build this too: they only mention the version below if compiling fails.
module gomap/oracle

go 1.21

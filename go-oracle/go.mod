module gomap/oracle

go 1.14

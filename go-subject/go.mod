module gomap/subject

go 1.27

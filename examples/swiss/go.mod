module gomap/examples/swiss

go 1.27

require (
	github.com/cockroachdb/swiss v0.0.0-20260820225851-333444432258
	gomap/subject v0.0.0
)

replace gomap/subject => ../../go-subject

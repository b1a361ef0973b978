module mappeer

go 1.23

module ladle

go 1.26.8

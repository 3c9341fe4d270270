tile.kernel @"__é\22) {}\0A planted */ fn"(%x: memref<2xi32>) {
  %zero = arith.constant 0 : index
  %padding = arith.constant 0 : i32
  %t = tile.load %x[%zero] padding %padding : memref<2xi32> -> tensor<2xi32>
  tile.print "label \22); */ %s {} é\0A//", %t : tensor<2xi32>
  tile.return
}

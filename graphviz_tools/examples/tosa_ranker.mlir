// An int8 ranker of recipes. Its weights are made up.
module {
  func.func @main(%features: tensor<16x6xf32>) -> tensor<16x1xf32> {
    %no_shift = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %hundred = "tosa.const"() <{values = dense<[[1.00000000e+02]]> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %scaled = "tosa.mul"(%features, %hundred, %no_shift) : (tensor<16x6xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<16x6xf32>
    %quantised = "tosa.cast"(%scaled) : (tensor<16x6xf32>) -> tensor<16x6xi8>
    %shape_0_0 = "tosa.const_shape"() <{values = dense<[0, 0]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %shape_16_2 = "tosa.const_shape"() <{values = dense<[16, 2]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %matches = "tosa.slice"(%quantised, %shape_0_0, %shape_16_2) : (tensor<16x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<16x2xi8>
    %shape_16_1_1_2 = "tosa.const_shape"() <{values = dense<[16, 1, 1, 2]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %match_pixels = "tosa.reshape"(%matches, %shape_16_1_1_2) : (tensor<16x2xi8>, !tosa.shape<4>) -> tensor<16x1x1x2xi8>
    %hidden_weight = "tosa.const"() <{values = dense<[[[[100, 10]]], [[[15, 95]]], [[[70, 70]]], [[[-80, -80]]]]> : tensor<4x1x1x2xi8>}> : () -> tensor<4x1x1x2xi8>
    %hidden_bias = "tosa.const"() <{values = dense<[-1500, -1000, -8000, 7000]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %zp_i8_0 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %hidden_sum = "tosa.conv2d"(%match_pixels, %hidden_weight, %hidden_bias, %zp_i8_0, %zp_i8_0) <{acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<16x1x1x2xi8>, tensor<4x1x1x2xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<16x1x1x4xi32>
    %hidden_multiplier = "tosa.const"() <{values = dense<[1616928864]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %hidden_shift = "tosa.const"() <{values = dense<[37]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %zp_i32_0 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %hidden_scaled = "tosa.rescale"(%hidden_sum, %hidden_multiplier, %hidden_shift, %zp_i32_0, %zp_i8_0) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<16x1x1x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<16x1x1x4xi8>
    %hidden = "tosa.clamp"(%hidden_scaled) <{max_val = 127 : i8, min_val = 0 : i8}> : (tensor<16x1x1x4xi8>) -> tensor<16x1x1x4xi8>
    %relevance_weight = "tosa.const"() <{values = dense<[[[[90, 60, 110, -70]]]]> : tensor<1x1x1x4xi8>}> : () -> tensor<1x1x1x4xi8>
    %relevance_bias = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %relevance_sum = "tosa.conv2d"(%hidden, %relevance_weight, %relevance_bias, %zp_i8_0, %zp_i8_0) <{acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<16x1x1x4xi8>, tensor<1x1x1x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<16x1x1x1xi32>
    %shape_16_1 = "tosa.const_shape"() <{values = dense<[16, 1]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %relevance_column = "tosa.reshape"(%relevance_sum, %shape_16_1) : (tensor<16x1x1x1xi32>, !tosa.shape<2>) -> tensor<16x1xi32>
    %relevance_multiplier = "tosa.const"() <{values = dense<[1717986918]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %relevance_shift = "tosa.const"() <{values = dense<[33]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %sub_score_relevance = "tosa.rescale"(%relevance_column, %relevance_multiplier, %relevance_shift, %zp_i32_0, %zp_i32_0) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<16x1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<16x1xi32>
    %popularity_table = "tosa.const"() <{values = dense<[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 13, 18, 22, 25, 28, 31, 34, 36, 38, 40, 42, 44, 46, 48, 49, 51, 52, 54, 55, 57, 58, 60, 61, 62, 64, 65, 66, 67, 68, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 92, 93, 94, 95, 96, 97, 98, 98, 99, 100, 101, 102, 102, 103, 104, 105, 105, 106, 107, 108, 109, 109, 110, 111, 111, 112, 113, 114, 114, 115, 116, 116, 117, 118, 118, 119, 120, 120, 121, 122, 122, 123, 124, 124, 125, 126, 126, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127]> : tensor<256xi8>}> : () -> tensor<256xi8>
    %shape_0_2 = "tosa.const_shape"() <{values = dense<[0, 2]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %saves_int8 = "tosa.slice"(%quantised, %shape_0_2, %shape_16_1) : (tensor<16x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<16x1xi8>
    %popularity_curve = "tosa.table"(%saves_int8, %popularity_table) : (tensor<16x1xi8>, tensor<256xi8>) -> tensor<16x1xi8>
    %popularity_multiplier = "tosa.const"() <{values = dense<[1585248756]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %popularity_shift = "tosa.const"() <{values = dense<[27]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %sub_score_popularity = "tosa.rescale"(%popularity_curve, %popularity_multiplier, %popularity_shift, %zp_i8_0, %zp_i32_0) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<16x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<16x1xi32>
    %shape_0_3 = "tosa.const_shape"() <{values = dense<[0, 3]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %rating_int8 = "tosa.slice"(%quantised, %shape_0_3, %shape_16_1) : (tensor<16x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<16x1xi8>
    %quality_multiplier = "tosa.const"() <{values = dense<[1342177280]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %quality_shift = "tosa.const"() <{values = dense<[26]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %sub_score_quality = "tosa.rescale"(%rating_int8, %quality_multiplier, %quality_shift, %zp_i8_0, %zp_i32_0) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<16x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<16x1xi32>
    %speed_table = "tosa.const"() <{values = dense<[125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 125, 124, 124, 124, 123, 123, 123, 122, 122, 122, 121, 121, 120, 119, 119, 118, 117, 116, 115, 114, 113, 112, 111, 110, 108, 107, 105, 103, 102, 100, 98, 96, 94, 91, 89, 87, 84, 81, 79, 76, 73, 70, 68, 65, 62, 59, 56, 53, 51, 48, 45, 43, 40, 38, 35, 33, 31, 29, 27, 25, 23, 22, 20, 19, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 8, 7, 6, 6, 5, 5, 5, 4, 4, 4, 3, 3, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]> : tensor<256xi8>}> : () -> tensor<256xi8>
    %shape_0_4 = "tosa.const_shape"() <{values = dense<[0, 4]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %minutes_int8 = "tosa.slice"(%quantised, %shape_0_4, %shape_16_1) : (tensor<16x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<16x1xi8>
    %speed_curve = "tosa.table"(%minutes_int8, %speed_table) : (tensor<16x1xi8>, tensor<256xi8>) -> tensor<16x1xi8>
    %speed_multiplier = "tosa.const"() <{values = dense<[2113665008]> : tensor<1xi32>}> : () -> tensor<1xi32>
    %speed_shift = "tosa.const"() <{values = dense<[28]> : tensor<1xi8>}> : () -> tensor<1xi8>
    %sub_score_speed = "tosa.rescale"(%speed_curve, %speed_multiplier, %speed_shift, %zp_i8_0, %zp_i32_0) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<16x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<16x1xi32>
    %shape_0_5 = "tosa.const_shape"() <{values = dense<[0, 5]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %available_int8 = "tosa.slice"(%quantised, %shape_0_5, %shape_16_1) : (tensor<16x6xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<16x1xi8>
    %available_int32 = "tosa.cast"(%available_int8) : (tensor<16x1xi8>) -> tensor<16x1xi32>
    %zero = "tosa.const"() <{values = dense<[[0]]> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
    %sub_score_is_available = "tosa.greater"(%available_int32, %zero) : (tensor<16x1xi32>, tensor<1x1xi32>) -> tensor<16x1xi1>
    %with_popularity = "tosa.add"(%sub_score_relevance, %sub_score_popularity) : (tensor<16x1xi32>, tensor<16x1xi32>) -> tensor<16x1xi32>
    %with_quality = "tosa.add"(%with_popularity, %sub_score_quality) : (tensor<16x1xi32>, tensor<16x1xi32>) -> tensor<16x1xi32>
    %total = "tosa.add"(%with_quality, %sub_score_speed) : (tensor<16x1xi32>, tensor<16x1xi32>) -> tensor<16x1xi32>
    %filtered = "tosa.select"(%sub_score_is_available, %total, %zero) : (tensor<16x1xi1>, tensor<16x1xi32>, tensor<1x1xi32>) -> tensor<16x1xi32>
    %thousandths = "tosa.cast"(%filtered) : (tensor<16x1xi32>) -> tensor<16x1xf32>
    %thousandth = "tosa.const"() <{values = dense<[[1.00000005e-03]]> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %score = "tosa.mul"(%thousandths, %thousandth, %no_shift) : (tensor<16x1xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<16x1xf32>
    return %score : tensor<16x1xf32>
  }
}

// The arithmetic of a drain, for every lane, and the counters that the lanes share. It never stalls.
// `sums` and `sides` are 2 cycles behind `step`. A window is `finished` 11 cycles after its last
// step, or for a mean 19 + fraction more, or for a curve LANES + 6 more.
module wf_array_lanes #(
    parameter int LANES = 4,
    parameter int FIELD = 8,
    parameter int SUM = 36,
    localparam int WORD_BITS = LANES * FIELD,
    localparam int FIELDS = (SUM + FIELD - 1) / FIELD
) (
    input  logic                            clk,
    input  logic                            rst_n,
    input  logic [                   511:0] settings,
    input  logic [(FIELDS+1)*WORD_BITS-1:0] parameters,     // the bias's fields, then the shift
    input  logic                            table_write,
    input  logic [                    12:0] table_address,
    input  logic [           WORD_BITS-1:0] table_data,
    input  logic                            start_product,
    input  logic                            step,
    input  logic                            opens,
    input  logic                            closes,
    input  logic                            hold,
    input  logic                            outside,
    input  logic [                     2:0] field,
    input  logic [                     1:0] part,
    input  logic [                     1:0] marks,          // of a window's last step, passed on
    input  logic [           LANES*SUM-1:0] sums,
    input  logic [           WORD_BITS-1:0] sides,
    output logic                            finished,
    output logic [                     1:0] late_marks,
    output logic [           WORD_BITS-1:0] word
);
  localparam int VALUE = wf_array_pkg::VALUE, PRODUCT = FIELD + 18, MEAN_BITS = VALUE + 10;

  wf_array_pkg::setup_t setup;
  assign setup = settings;
  wire multiplies = setup.joining == wf_array_pkg::JOIN_MULTIPLY;
  wire mean = setup.reduce == wf_array_pkg::REDUCE_MEAN, curves = setup.reduce == wf_array_pkg::REDUCE_CURVE;

  logic start, collect, outside_9, outside_10, take, first, last, closed, divide, divided, curve_done;
  logic [LANES*VALUE-1:0] largest, curved;
  logic [16:0] gain;
  logic [5:0] product_cycle, divisions_left;
  logic [2:0] late_field;
  logic [1:0] taken_marks;
  logic [wf_array_pkg::POOLED_BITS-1:0] count;
  logic [MEAN_BITS-1:0] mean_offset;

  wf_valid_delay #(.STAGES(2)) starts (.clk, .rst_n, .en(1'b1), .in_valid(start_product), .out_valid(start));
  wf_valid_delay #(.STAGES(10)) steps (.clk, .rst_n, .en(1'b1), .in_valid(step), .out_valid(take));
  wf_valid_delay #(.STAGES(3)) means (
      .clk, .rst_n, .en(1'b1), .in_valid(divisions_left == 1), .out_valid(divided)
  );
  wf_array_delay #(.WIDTH(3), .STAGES(3)) fields (.clk, .in_data(field), .out_data(late_field));
  wf_array_delay #(.WIDTH(1), .STAGES(9)) edges (.clk, .in_data(outside), .out_data(outside_9));
  wf_array_delay #(.WIDTH(4), .STAGES(10)) windows (
      .clk, .in_data({opens, closes, marks}), .out_data({first, last, taken_marks})
  );

  wire divides = take && last && mean && !hold;
  assign finished = (closed && !curves) || divided || curve_done;

  wf_array_curve #(.LANES(LANES)) curve (
      .clk, .rst_n, .settings, .write(table_write && curves), .write_address(table_address),
      .write_data(table_data[VALUE:0]), .start(closed && curves), .values(largest), .done(curve_done),
      .results(curved)
  );

  always_ff @(posedge clk) begin
    gain          <= start ? setup.gain : {gain[16], gain[16:1]};
    product_cycle <= start ? '0 : product_cycle + 6'(product_cycle != '1);
    collect       <= !start && product_cycle >= 6'(setup.gain_shift) &&
        product_cycle < 6'(setup.gain_shift) + 6'(PRODUCT);
    outside_10    <= outside_9;
    mean_offset   <= {setup.last_offset, 1'b1} - (MEAN_BITS'(1 << VALUE) << setup.fraction);
    if (take) begin
      count      <= (first ? '0 : count) + wf_array_pkg::POOLED_BITS'(!outside_10 || setup.count_padding);
      late_marks <= taken_marks;
    end
    closed <= rst_n && take && last && !divides;
    divide <= rst_n && (divides || divisions_left > 1);
    if (!rst_n) divisions_left <= '0;
    else if (divides) divisions_left <= 6'(VALUE + 1) + 6'(setup.fraction);
    else if (divide) divisions_left <= divisions_left - 1'b1;
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic [FIELDS*FIELD-1:0] bias;
    logic signed [PRODUCT-1:0] product;
    logic [VALUE-1:0] value, own_mean;
    wire [SUM-1:0] sum = sums[lane*SUM+:SUM];
    wire [FIELD-1:0] side = sides[lane*FIELD+:FIELD];
    wire [5:0] shift = parameters[FIELDS*WORD_BITS+lane*FIELD+:6] | 6'(late_field * FIELD);
    for (genvar i = 0; i < FIELDS; i++) begin : g_field
      assign bias[i*FIELD+:FIELD] = parameters[i*WORD_BITS+lane*FIELD+:FIELD];
    end
    wf_array_product #(.FIELD(FIELD)) multiply (
        .clk, .first(sum[FIELD-1:0]), .first_zero(setup.first_zero[FIELD-1:0]), .side,
        .side_zero(setup.side_zero[FIELD-1:0]), .start, .gain_bit(gain[0]), .collect, .product
    );
    wf_array_scale #(.FIELD(FIELD), .SUM(SUM)) scale (
        .clk, .settings, .sum(multiplies ? SUM'(product) : sum), .side, .bias(bias[SUM-1:0]), .shift,
        .table_write, .table_address(table_address[7:0]), .table_data(table_data[lane*FIELD+:FIELD]),
        .outside(outside_9), .value
    );
    wf_array_pool pool (
        .clk, .value, .take, .first, .divide, .count, .offset(mean_offset), .low(setup.last_low),
        .high(setup.last_high), .largest(largest[lane*VALUE+:VALUE]), .mean(own_mean)
    );
    wire [VALUE-1:0] result = mean ? own_mean : curves ? curved[lane*VALUE+:VALUE] : largest[lane*VALUE+:VALUE];
    assign word[lane*FIELD+:FIELD] = FIELD == 8 && part == wf_array_pkg::PART_HIGH ? result[VALUE-1-:FIELD] :
        result[FIELD-1:0] ^ FIELD'({part == wf_array_pkg::PART_LOW, 7'd0});
    wire unused = &bias;
  end

  wire unused = &{setup, parameters};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && step && curves) begin
    curves_are_not_pooled: assert (opens && closes) else $error("A curve's window must be one cell.");
  end
`endif
endmodule

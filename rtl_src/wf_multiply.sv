// The product of two streams. The second takes a gain first, which sets the scale right.
module wf_multiply #(
    parameter int BITS = 8,
    parameter int FIRST_ZERO = 0,
    parameter int SECOND_ZERO = 0,
    parameter int GAIN_BITS = 17,
    parameter int BIAS_BITS = 34,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int LANES = 1,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter GAIN_FILE = "",
    parameter REQUANTIZE_FILE = ""
) (
    input  logic                      clk,
    input  logic                      rst_n,
    input  logic [     LOAD_BITS-1:0] load,
    input  logic [  2*LANES*BITS-1:0] in_data,   // [input][lane]
    input  logic [               1:0] in_valid,
    output logic [               1:0] in_ready,
    output logic [LANES*OUT_BITS-1:0] out_data,
    output logic                      out_valid,
    input  logic                      out_ready
);
  localparam int FACTOR_BITS = GAIN_BITS + 1, PRODUCT_BITS = BITS + FACTOR_BITS;

  logic signed [GAIN_BITS-1:0] stored_gain, gain;
  logic [BITS-1:0] first_loaded, second_loaded;
  wire signed [BITS-1:0] first_zero = LOAD_BITS > 1 ? first_loaded : BITS'(FIRST_ZERO);
  wire signed [BITS-1:0] second_zero = LOAD_BITS > 1 ? second_loaded : BITS'(SECOND_ZERO);
  logic [LANES*PRODUCT_BITS-1:0] products;
  logic [LANES*OUT_BITS-1:0] results;
  logic en, products_valid, results_valid;

  assign in_ready = {en && in_valid[0], en && in_valid[1]};

  wf_weights #(.WIDTH(GAIN_BITS), .DEPTH(1), .FILE(GAIN_FILE), .LOAD_BITS(LOAD_BITS)) rom (
      .clk, .en(1'b1), .address(1'b0), .data(stored_gain), .load
  );
  // The ROM may be a block RAM, which is too slow to feed a multiplier in the same cycle.
  always_ff @(posedge clk) gain <= stored_gain;
  wf_setting #(.BITS(BITS), .LOAD_BITS(LOAD_BITS), .PLACE(2)) first (.load, .value(first_loaded));
  wf_setting #(.BITS(BITS), .LOAD_BITS(LOAD_BITS), .PLACE(3)) second (.load, .value(second_loaded));

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire signed [BITS-1:0] a = in_data[lane*BITS+:BITS], b = in_data[(LANES+lane)*BITS+:BITS];
    logic signed [BITS:0] a_1, a_2, a_3, b_1;
    (* use_dsp = "yes" *) logic signed [BITS+GAIN_BITS-1:0] scaled_2;
    logic signed [FACTOR_BITS-1:0] factor_3;
    (* use_dsp = "yes" *) logic signed [PRODUCT_BITS-1:0] product_4;
    wire unused = &scaled_2[BITS-2:0];
    always_ff @(posedge clk) begin
      if (en) begin
        a_1 <= (BITS + 1)'(a) - (BITS + 1)'(first_zero);
        b_1 <= (BITS + 1)'(b) - (BITS + 1)'(second_zero);
        {a_3, a_2} <= {a_2, a_1};
        scaled_2 <= b_1 * gain;
        factor_3 <= scaled_2[BITS-1+:FACTOR_BITS];
        product_4 <= a_3 * factor_3;
      end
    end
    assign products[lane*PRODUCT_BITS+:PRODUCT_BITS] = product_4;
  end

  wf_valid_delay #(.STAGES(4)) delay (
      .clk, .rst_n, .en, .in_valid(&in_valid), .out_valid(products_valid)
  );
  wf_requantize #(
      .SUM_BITS(PRODUCT_BITS), .BIAS_BITS(BIAS_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH),
      .PIXELS(LANES), .WORDS(1), .FILE(REQUANTIZE_FILE), .LOAD_BITS(LOAD_BITS)
  ) requantize (
      .clk, .rst_n, .load, .en, .in_data(products), .in_valid(products_valid),
      .out_data(results), .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(LANES * OUT_BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!en, en && &in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    zero_points_fit: assert (FIRST_ZERO == int'(BITS'(FIRST_ZERO)) && SECOND_ZERO == int'(BITS'(SECOND_ZERO)))
      else $fatal(1, "FIRST_ZERO and SECOND_ZERO must fit in BITS signed bits.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n)) begin
      inputs_are_held: assert (($past(in_valid & ~in_ready) & ~in_valid) == '0)
        else $error("Each bit of in_valid must stay high until its bit of in_ready.");
    end
  end
`endif
endmodule

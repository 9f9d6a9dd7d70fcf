// Each channel's maximum or rounded mean over a whole map. Results leave as its last pixel arrives.
module wf_global_pool #(
    parameter int BITS = 8,
    parameter int MAXIMUM = 0,
    parameter int AREA = 6,
    parameter int DEPTH = 2,
    parameter int LANES = 1,
    parameter int LOAD_BITS = 1,  // see wf_load
    // A mean with a finer step than its input's is moved by OFFSET, and then clipped.
    parameter int FRACTION_BITS = 0,
    parameter int OFFSET = 0,
    parameter int LOW = -(2 ** (BITS - 1)),
    parameter int HIGH = 2 ** (BITS - 1) - 1
) (
    input  logic                  clk,
    input  logic                  rst_n,
    input  logic [ LOAD_BITS-1:0] load,
    input  logic [LANES*BITS-1:0] in_data,
    input  logic                  in_valid,
    output logic                  in_ready,
    output logic [LANES*BITS-1:0] out_data,
    output logic                  out_valid,
    input  logic                  out_ready
);
  localparam int GROUPS = DEPTH / LANES, GROUP_BITS = GROUPS > 1 ? $clog2(GROUPS) : 1;
  localparam int COUNT_BITS = $clog2(AREA + 1);
  localparam int SUM_BITS = MAXIMUM != 0 ? BITS : BITS + COUNT_BITS;

  logic [GROUP_BITS-1:0] group;
  logic [(AREA > 1 ? $clog2(AREA) : 1)-1:0] unused_pixel;
  logic [LANES*BITS-1:0] values, results;
  logic [LANES*SUM_BITS-1:0] so_far, updated, totals;
  logic values_valid, totals_valid, results_valid, first_pixel, last_pixel, last_group;
  wire step = in_ready && values_valid;
  wire unused_load = &load;

  wf_counter #(.COUNT(GROUPS)) groups (.clk, .rst_n, .step, .index(group), .last(last_group));
  wf_counter #(.COUNT(AREA)) pixels (
      .clk, .rst_n, .step(step && last_group), .index(unused_pixel), .last(last_pixel)
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire signed [SUM_BITS-1:0] value = SUM_BITS'($signed(values[lane*BITS+:BITS]));
    wire signed [SUM_BITS-1:0] earlier = so_far[lane*SUM_BITS+:SUM_BITS];
    assign updated[lane*SUM_BITS+:SUM_BITS] =
        first_pixel ? value : MAXIMUM == 0 ? earlier + value : earlier > value ? earlier : value;
  end

  if (GROUPS == 1) begin : g_register
    wire unused = &group;
    assign so_far = totals;
  end else begin : g_ram
    wf_ram #(.WIDTH(LANES * SUM_BITS), .DEPTH(GROUPS)) ram (
        .clk, .write(step), .write_address(group), .write_data(updated),
        .read(step), .read_address(last_group ? '0 : group + 1'b1), .read_data(so_far)
    );
  end

  always_ff @(posedge clk) begin
    if (in_ready) values <= in_data;
    if (step) totals <= updated;
    if (!rst_n) begin
      first_pixel  <= 1'b1;
      values_valid <= 1'b0;
      totals_valid <= 1'b0;
    end else if (in_ready) begin
      if (values_valid && last_group) first_pixel <= last_pixel;
      values_valid <= in_valid;
      totals_valid <= values_valid && last_pixel;
    end
  end

  if (MAXIMUM != 0) begin : g_maximum
    assign results = totals;
    assign results_valid = totals_valid;
  end else begin : g_mean
    localparam int MEAN_BITS = BITS + FRACTION_BITS, FINE_BITS = SUM_BITS + FRACTION_BITS;
    logic [LANES*FINE_BITS-1:0] fine_totals;
    logic [LANES*MEAN_BITS-1:0] means;

    wf_mean #(.BITS(MEAN_BITS), .MAX_COUNT(AREA), .LANES(LANES)) divide (
        .clk, .rst_n, .en(in_ready), .count(COUNT_BITS'(AREA)),
        .in_data(fine_totals), .in_valid(totals_valid), .out_data(means), .out_valid(results_valid)
    );
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      wire signed [MEAN_BITS-1:0] mean = means[lane*MEAN_BITS+:MEAN_BITS];
      assign fine_totals[lane*FINE_BITS+:FINE_BITS] =
          FINE_BITS'(totals[lane*SUM_BITS+:SUM_BITS]) << FRACTION_BITS;
      if (FRACTION_BITS == 0) begin : g_whole
        assign results[lane*BITS+:BITS] = mean;
      end else if (LOAD_BITS > 1) begin : g_loaded
        logic [MEAN_BITS+1:0] offset;
        wf_setting #(.BITS(MEAN_BITS + 2), .LOAD_BITS(LOAD_BITS), .PLACE(2)) setting (.load, .value(offset));
        wf_limit #(.IN_BITS(MEAN_BITS + 2), .OUT_BITS(BITS), .LOAD_BITS(LOAD_BITS)) limit (
            .in_data((MEAN_BITS + 2)'(mean) + offset), .out_data(results[lane*BITS+:BITS]), .load
        );
      end else begin : g_clipped
        // The limits are moved in place of the mean, so that no comparison waits for the adder.
        wire signed [MEAN_BITS:0] wide = (MEAN_BITS + 1)'(mean);
        assign results[lane*BITS+:BITS] =
            wide < (MEAN_BITS + 1)'(LOW - OFFSET) ? BITS'(LOW) :
            wide > (MEAN_BITS + 1)'(HIGH - OFFSET) ? BITS'(HIGH) : BITS'(mean) + BITS'(OFFSET);
      end
    end
  end

  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready,
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, step};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    area_is_positive: assert (AREA >= 1)
      else $fatal(1, "AREA must be at least 1.");
    lanes_divide_depth: assert (DEPTH % LANES == 0)
      else $fatal(1, "LANES must divide DEPTH.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule

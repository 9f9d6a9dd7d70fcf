// One lane of a drain up to its window: bias, shift, clip, add, clip and table. It takes 8 cycles.
module wf_array_scale #(
    parameter int FIELD = 8,
    parameter int SUM = 36,
    localparam int VALUE = wf_array_pkg::VALUE
) (
    input  logic             clk,
    input  logic [    511:0] settings,
    input  logic [  SUM-1:0] sum,
    input  logic [FIELD-1:0] side,
    input  logic [  SUM-1:0] bias,
    input  logic [      5:0] shift,          // a cycle behind `sum`
    input  logic             table_write,
    input  logic [      7:0] table_address,
    input  logic [FIELD-1:0] table_data,
    input  logic             outside,        // 7 cycles behind
    output logic [VALUE-1:0] value
);
  /* verilator no_inline_module */
  wf_array_pkg::setup_t setup;
  assign setup = settings;
  wire signed [VALUE-1:0] low = setup.low[VALUE-1:0], high = setup.high[VALUE-1:0];
  wire signed [VALUE-1:0] join_low = setup.join_low[VALUE-1:0], join_high = setup.join_high[VALUE-1:0];
  wire signed [VALUE-1:0] joined = setup.joining == wf_array_pkg::JOIN_ADD ? VALUE'($signed(side)) : '0;

  // The shift is in three steps. Each keeps only the bits that can still be wanted, and notes
  // whether any above them differed from the sign.
  localparam int WIDE = VALUE + 63;
  logic signed [SUM:0] biased;
  logic [VALUE+14:0] coarse;
  logic signed [VALUE-1:0] shifted, clipped, summed, plain;
  logic signed [FIELD-1:0] entry;
  logic signed [VALUE+2:0] addend, late_addend, added;
  logic [3:0] rest;
  logic negative, spilt, below, above;
  wire [WIDE-1:0] wide = WIDE'(biased), by_16 = wide >> {shift[5:4], 4'd0};
  wire [WIDE-1:0] differs = wide ^ {WIDE{biased[SUM]}};
  wire [VALUE+14:0] by_4 = coarse >> {rest[3:2], 2'd0}, by_1 = by_4 >> rest[1:0];
  wire [15:0] dropped = (coarse[VALUE+14:VALUE-1] ^ {16{negative}}) & (16'hffff << rest);
  wire beyond = (spilt || dropped != '0) && setup.reduce != wf_array_pkg::REDUCE_RAW;

  always_ff @(posedge clk) begin
    biased   <= {sum[SUM-1], sum} + {bias[SUM-1], bias};
    addend   <= (VALUE + 3)'(joined) + (VALUE + 3)'($signed(setup.offset));
    coarse   <= by_16[VALUE+14:0];
    rest     <= shift[3:0];
    negative <= biased[SUM];
    spilt    <= shift[5:4] == 0 ? |differs[WIDE-1:VALUE+15] : shift[5:4] == 1 ?
        |differs[WIDE-1:VALUE+31] : shift[5:4] == 2 && |differs[WIDE-1:VALUE+47];
    shifted  <= by_1[VALUE-1:0];
    below    <= beyond && negative;
    above    <= beyond && !negative;
    clipped  <= below ? low : above ? high : shifted < low ? low : shifted > high ? high : shifted;
    added    <= (VALUE + 3)'(clipped) + late_addend;
    summed   <= added < (VALUE + 3)'(join_low) ? join_low :
        added > (VALUE + 3)'(join_high) ? join_high : added[VALUE-1:0];
    plain    <= summed;
    value    <= outside ? setup.pad[VALUE-1:0] : setup.use_table ? VALUE'(entry) : plain;
  end

  wf_array_delay #(.WIDTH(VALUE + 3), .STAGES(3)) addends (.clk, .in_data(addend), .out_data(late_addend));
  wf_ram #(.WIDTH(FIELD), .DEPTH(256)) entries (
      .clk, .write(table_write), .write_address(table_address), .write_data(table_data),
      .read(1'b1), .read_address(summed[7:0]), .read_data(entry)
  );

  wire unused = &{setup, by_16, by_1, differs};
`ifndef SYNTHESIS
  initial begin
    shifts_reach_every_bit: assert (SUM < 63) else $fatal(1, "SUM must be less than 63.");
  end
`endif
endmodule

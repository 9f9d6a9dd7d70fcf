// Stands between the file weights.bin and the core, and says whether the core's weights are whole.
//
//     HEAD (20 bytes) | BYTES for the core | zeros up to a multiple of 4 | identity (16) | CRC-32
//
// HEAD names the file's format and the logic that it is for. Behind any other, the core gets nothing.
// `loaded` falls with a file's first byte, and rises only behind the last byte of a sound one.
module wf_weights_check #(
    parameter int BYTES = 4,
    parameter logic [159:0] HEAD = '0
) (
    input  logic         clk,
    input  logic         rst_n,      // the weights count as missing
    input  logic         restart,    // the next byte is a file's first. Whole weights stay so
    input  logic [  7:0] in_data,
    input  logic         in_valid,
    output logic         in_ready,
    output logic [  7:0] out_data,
    output logic         out_valid,
    input  logic         out_ready,
    output logic         heading,    // for at least 16 cycles of each file, before the core's bytes
    output logic         loaded,
    output logic [127:0] identity    // only while `loaded`
);
  localparam int NAMING_BYTES = 16 + (4 - BYTES % 4) % 4;
  localparam int COUNT_BITS = BYTES > 32 ? $clog2(BYTES) : 5;
  localparam logic [31:0] POLYNOMIAL = 32'hedb88320, SOUND_REMAINDER = 32'hdebb20e3;

  logic [COUNT_BITS-1:0] count;
  logic in_head, in_payload, in_name, in_checksum, judging;  // one at a time, in this order
  logic ours;
  logic [31:0] remainder;

  function automatic logic [31:0] after_byte(input logic [31:0] earlier, input logic [7:0] data);
    after_byte = earlier ^ 32'(data);
    for (int i = 0; i < 8; i++) after_byte = after_byte >> 1 ^ (after_byte[0] ? POLYNOMIAL : '0);
  endfunction

  wire passing = in_payload && ours;
  wire step = in_valid && in_ready;
  wire part_ends = in_head && count[4:0] == 5'd19 || in_payload && count == COUNT_BITS'(BYTES - 1)
      || in_name && count[4:0] == 5'(NAMING_BYTES - 1) || in_checksum && count[1:0] == 2'd3;
  wire [255:0] head = 256'(HEAD);

  assign in_ready = !judging && !restart && (!passing || out_ready);
  assign out_data = in_data;
  assign out_valid = in_valid && passing && !restart;

  always_ff @(posedge clk) begin
    if (step) begin
      loaded <= 1'b0;
      heading <= in_head && !count[4];
      remainder <= after_byte(remainder, in_data);
      count <= part_ends ? '0 : count + 1'b1;
      if (in_head && in_data != head[8*count[4:0]+:8]) ours <= 1'b0;
      if (in_name) identity <= {in_data, identity[127:8]};
      if (part_ends) begin
        {in_head, in_payload, in_name, in_checksum, judging} <=
            {1'b0, in_head, in_payload, in_name, in_checksum};
      end
    end
    if (judging) loaded <= ours && remainder == SOUND_REMAINDER;
    if (judging || restart || !rst_n) begin
      {in_head, in_payload, in_name, in_checksum, judging} <= 5'b10000;
      count <= '0;
      ours <= 1'b1;
      heading <= 1'b0;
      remainder <= '1;
    end
    if (!rst_n) loaded <= 1'b0;
  end

`ifndef SYNTHESIS
  initial begin
    core_takes_bytes: assert (BYTES >= 1)
      else $fatal(1, "BYTES must be at least 1.");
  end

  always @(posedge clk) if (rst_n && !restart) begin
    if ($past(rst_n && !restart && out_valid && !out_ready)) begin
      input_is_held: assert (in_valid && $stable(in_data))
        else $error("in_valid and in_data must be held until in_ready.");
    end
    if (out_valid) begin
      weights_change_only_while_missing: assert (!loaded)
        else $error("The core must get no byte while its weights count as loaded.");
    end
  end
`endif
endmodule

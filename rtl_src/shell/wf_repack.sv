// Changes a stream's width, a frame at a time, lowest byte first. Each frame starts on a new beat
// on both sides: padding after its last byte is dropped from the input and is zero in the output.
// The narrower side can move a beat on every cycle. One of the two widths is a power of two.
module wf_repack #(
    parameter int IN_BYTES = 8,
    parameter int OUT_BYTES = 3,
    parameter int FRAME_BYTES = 12  // a multiple of one of the widths
) (
    input  logic                   clk,
    input  logic                   rst_n,
    input  logic [ 8*IN_BYTES-1:0] in_data,
    input  logic                   in_valid,
    output logic                   in_ready,
    output logic [8*OUT_BYTES-1:0] out_data,
    output logic                   out_valid,
    input  logic                   out_ready,
    output logic                   out_last    // of a frame
);
  // Sizes are counted in units: the largest power of two bytes that divides both widths.
  localparam int UNIT_BYTES = (IN_BYTES | OUT_BYTES) & -(IN_BYTES | OUT_BYTES);
  localparam int IN = IN_BYTES / UNIT_BYTES;
  localparam int OUT = OUT_BYTES / UNIT_BYTES;
  localparam int IN_BEATS = (FRAME_BYTES + IN_BYTES - 1) / IN_BYTES;
  localparam int OUT_BEATS = (FRAME_BYTES + OUT_BYTES - 1) / OUT_BYTES;
  // The last input beat counts as whatever brings the frame to a whole number of output beats.
  localparam int LAST = OUT_BEATS * OUT - (IN_BEATS - 1) * IN;
  localparam int PADDING_BITS = 8 * (IN_BEATS * IN_BYTES - FRAME_BYTES);

  localparam int BUFFER_BITS = 8 * (2 * OUT_BYTES + IN_BYTES - UNIT_BYTES);
  localparam int FILL_BITS = $clog2(3 * OUT + IN);
  localparam int PLACE_BITS = $clog2(2 * OUT);
  localparam int IN_COUNT_BITS = $clog2(IN_BEATS + 1);
  localparam int OUT_COUNT_BITS = $clog2(OUT_BEATS + 1);

  logic [BUFFER_BITS-1:0] buffer;  // zero above `fill`
  logic [FILL_BITS-1:0] fill;
  logic [IN_COUNT_BITS-1:0] in_count;
  logic [OUT_COUNT_BITS-1:0] out_count;

  assign in_ready = fill < FILL_BITS'(2 * OUT);
  assign out_valid = fill >= FILL_BITS'(OUT);
  assign out_data = buffer[8*OUT_BYTES-1:0];
  assign out_last = out_count == OUT_COUNT_BITS'(OUT_BEATS - 1);

  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;
  wire in_last = in_count == IN_COUNT_BITS'(IN_BEATS - 1);

  wire [8*IN_BYTES-1:0] kept = in_last ? in_data << PADDING_BITS >> PADDING_BITS : in_data;
  wire [BUFFER_BITS-1:0] placed =
      BUFFER_BITS'(kept) << {fill[PLACE_BITS-1:0], {$clog2(8 * UNIT_BYTES) {1'b0}}};
  wire [BUFFER_BITS-1:0] joined = push ? buffer | placed : buffer;
  wire [FILL_BITS-1:0] grown = push ? fill + FILL_BITS'(in_last ? LAST : IN) : fill;

  always_ff @(posedge clk) begin
    buffer <= pop ? joined >> 8 * OUT_BYTES : joined;
    fill   <= pop ? grown - FILL_BITS'(OUT) : grown;
    if (push) in_count <= in_last ? '0 : in_count + 1'b1;
    if (pop) out_count <= out_last ? '0 : out_count + 1'b1;
    if (!rst_n) begin
      buffer <= '0;
      fill <= '0;
      in_count <= '0;
      out_count <= '0;
    end
  end

`ifndef SYNTHESIS
  initial begin
    one_width_is_a_power_of_two: assert ($onehot(IN_BYTES) || $onehot(OUT_BYTES))
      else $fatal(1, "IN_BYTES or OUT_BYTES must be a power of two.");
    one_width_divides_a_frame: assert (FRAME_BYTES % IN_BYTES == 0 || FRAME_BYTES % OUT_BYTES == 0)
      else $fatal(1, "IN_BYTES or OUT_BYTES must divide FRAME_BYTES.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid && $stable(in_data))
        else $error("in_valid and in_data must be held until in_ready.");
    end
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid && $stable({out_data, out_last}))
        else $error("out_valid and its data must be held until out_ready.");
    end
  end
`endif
endmodule
